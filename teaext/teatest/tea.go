package teatest

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func (w *World) teaPath() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tea
}

// UseTea makes later calls of Client and Environ use another program named tea.
func (w *World) UseTea(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tea = path
}

// InsistOnTea makes later calls of Client and Environ go through tea in spite of Direct.
func (w *World) InsistOnTea() {
	if w.teaPath() == w.server.directTea {
		w.UseTea(w.server.tea)
	}
}

// CountTea makes later calls of Client and Environ count the runs of tea, in any
// process, and returns the function that reads the count. It undoes Direct.
func (w *World) CountTea() (runs func() int) {
	w.t.Helper()
	wrapper := filepath.Join(w.t.TempDir(), "tea")
	w.InsistOnTea()
	w.must(wrapProgram(wrapper, `echo >>"$0.runs"`, w.teaPath()))
	w.UseTea(wrapper)
	return func() int {
		w.t.Helper()
		lines, err := os.ReadFile(wrapper + ".runs")
		if !errors.Is(err, fs.ErrNotExist) {
			w.must(err)
		}
		return bytes.Count(lines, []byte("\n"))
	}
}
