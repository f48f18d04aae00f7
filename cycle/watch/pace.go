package watch

// Pace says how soon a subject is worth reading again. A higher value means sooner.
type Pace int

// The paces, from slowest to fastest.
const (
	Settled  Pace = iota // nothing has changed lately
	Recent               // something changed in the last hour, or the forge is working out mergeability
	Busy                 // checks are running or expected
	Settling             // something will be reported if it stays as it is for Rules.Settle
)

// raisePace makes the next read come at least as soon as p asks.
func (s *pullStep) raisePace(p Pace) { s.pace = max(s.pace, p) }
