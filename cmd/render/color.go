package render

import "gh-monitor/cycle/event"

// The terminal's SGR codes for the colours and weights that Paint takes.
const (
	Bold   = "1"
	Dim    = "2"
	Red    = "31"
	Green  = "32"
	Yellow = "33"
	Cyan   = "36"
)

// Paint colours text with an SGR code, if the style has colour.
func (s Style) Paint(code, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// typeColor returns the colour of an event's type: red for a failure, green for good news, and yellow for a warning.
func typeColor(e event.Event) string {
	switch e.Type {
	case event.CIFailed, event.CIFailing, event.RunFailed, event.Conflict, event.Degraded:
		return Red
	case event.CIPassed, event.Approved, event.Ready, event.Merged, event.Recovered:
		return Green
	case event.Untrusted, event.Malformed, event.CIStuck, event.Overdue, event.Abandoned,
		event.ChangesRequested, event.Blocked:
		return Yellow
	}
	return Cyan
}
