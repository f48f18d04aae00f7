//go:build !race

package simulation

const raceDetector = false

// The numbers of histories in a run without flags.
const (
	shortMessageRun   = 4
	shortOwnershipRun = 3
	shortPullRun      = 6
)
