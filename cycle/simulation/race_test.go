//go:build race

package simulation

const raceDetector = true

// The race detector is ten times slower, and a history has one goroutine, so one of each kind is enough.
const (
	shortMessageRun   = 1
	shortOwnershipRun = 1
	shortPullRun      = 1
)
