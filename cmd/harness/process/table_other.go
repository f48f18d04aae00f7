//go:build !linux && !darwin && !windows

package process

// lookUp finds nothing here, so a session ends only when its harness says so.
func lookUp(int) (tableEntry, bool) { return tableEntry{}, false }

func arguments(int) []string { return nil }
