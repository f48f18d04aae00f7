package journal

import (
	"fmt"
	"os"

	"gh-monitor/cycle/disk"
)

// Append adds a record and returns once it is durable. After an error the
// Journal must be closed.
func (j *Journal) Append(record []byte) error {
	if j.Size() == 0 {
		return j.replaceLog(j.header, record)
	}

	path := Path(j.dir)
	if j.torn != nil {
		backup := fmt.Sprintf("%s.torn-%d", path, j.Size())
		if err := disk.Replace(backup, j.torn, disk.FileMode, j.sync); err != nil {
			return err
		}
	}

	var data []byte
	if j.lacksNewline {
		data = append(data, '\n')
	}
	data = append(data, record...)
	data = append(data, '\n')
	if err := j.writeAt(path, j.Size(), data); err != nil {
		return err
	}

	j.replayed = append(j.replayed, data...)
	j.torn = nil
	j.lacksNewline = false
	j.afterAppend, _ = os.Stat(path) // without it, the next Replay reads the file
	return nil
}

// writeAt replaces whatever a file has from offset on with data. If that fails, the file ends at offset.
func (j *Journal) writeAt(path string, offset int64, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, disk.FileMode)
	if err != nil {
		return disk.WriteError(path, err)
	}
	defer f.Close()

	err = f.Truncate(offset)
	if err == nil {
		_, err = f.WriteAt(data, offset)
	}
	if err == nil {
		err = j.sync(f)
	}
	if err != nil {
		_ = f.Truncate(offset) // if this fails too, the next replay finds a torn line
	}
	return disk.WriteError(path, err)
}

// replaceLog atomically replaces the log by one with a header and one record.
func (j *Journal) replaceLog(h header, record []byte) error {
	data := fmt.Appendf(nil, "{\"format\":%d,\"history\":%d}\n%s\n", Format, h.HistorySize, record)
	if err := disk.Replace(Path(j.dir), data, disk.FileMode, j.sync); err != nil {
		return err
	}

	j.header = h
	j.replayed = data
	j.torn = nil
	j.lacksNewline = false
	return nil
}
