package process

import (
	"path/filepath"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

func lookUp(pid int) (tableEntry, bool) {
	const access = windows.PROCESS_QUERY_LIMITED_INFORMATION | windows.SYNCHRONIZE
	handle, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return tableEntry{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	// A process that has ended can be opened while anyone holds a handle to it.
	if state, _ := windows.WaitForSingleObject(handle, 0); state == windows.WAIT_OBJECT_0 {
		return tableEntry{}, false
	}

	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) != nil {
		return tableEntry{}, false
	}

	found := tableEntry{started: strconv.FormatInt(created.Nanoseconds(), 10)}
	var basic windows.PROCESS_BASIC_INFORMATION
	err = windows.NtQueryInformationProcess(
		handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	if err == nil {
		found.parent = int(basic.InheritedFromUniqueProcessId)
	}

	path := make([]uint16, windows.MAX_LONG_PATH)
	size := uint32(len(path))
	if windows.QueryFullProcessImageName(handle, 0, &path[0], &size) == nil {
		found.name = filepath.Base(windows.UTF16ToString(path[:size]))
	}
	return found, true
}

func arguments(pid int) []string {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CloseHandle(handle) }()

	// The system puts the text behind the string that points to it.
	var result struct {
		line windows.NTUnicodeString
		_    [windows.MAX_LONG_PATH]uint16
	}
	size := uint32(unsafe.Sizeof(result))
	err = windows.NtQueryInformationProcess(
		handle, windows.ProcessCommandLineInformation, unsafe.Pointer(&result), size, nil)
	if err != nil {
		return nil
	}
	words, _ := windows.DecomposeCommandLine(result.line.String())
	return words
}
