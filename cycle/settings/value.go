package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/ref"
)

// value is a field of Settings that can be set from text and printed as text.
type value interface {
	set(text string) error
	String() string
}

type durationValue struct {
	field   *time.Duration
	minimum time.Duration
}

func (v durationValue) set(text string) (err error) {
	*v.field, err = ref.ParseDuration(text)
	if err != nil {
		return err
	}
	if *v.field < v.minimum {
		return fmt.Errorf("%s is too short; use %s or more", text, ref.Duration(v.minimum))
	}
	return nil
}

// String keeps short waits in seconds, as the manual gives them.
func (v durationValue) String() string {
	if d := *v.field; d%time.Second == 0 && d <= 2*time.Minute {
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return ref.Duration(*v.field)
}

// optionalDuration is a duration that is negative when it is not set.
type optionalDuration struct{ durationValue }

func (v optionalDuration) set(text string) error {
	*v.field = -1
	if text == "" {
		return nil
	}
	return v.durationValue.set(text)
}

func (v optionalDuration) String() string {
	if *v.field < 0 {
		return ""
	}
	return v.durationValue.String()
}

type countValue struct{ field *int }

func (v countValue) set(text string) (err error) {
	*v.field, err = strconv.Atoi(text)
	if err != nil || *v.field < 0 {
		return fmt.Errorf("%q is not a count; use a whole number such as 20", text)
	}
	return nil
}

func (v countValue) String() string { return strconv.Itoa(*v.field) }

type boolValue struct{ field *bool }

func (v boolValue) set(text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		*v.field = true
	case "false", "no", "off", "0":
		*v.field = false
	default:
		return fmt.Errorf("%q is neither true nor false; use one of those", text)
	}
	return nil
}

func (v boolValue) String() string { return strconv.FormatBool(*v.field) }

type choiceValue struct {
	field   *string
	choices []string
}

func (v choiceValue) set(text string) error {
	*v.field = strings.ToLower(text)
	if !slices.Contains(v.choices, *v.field) {
		return fmt.Errorf("%q is not a valid value%s; use one of %s",
			text, ref.Suggest(text, v.choices), strings.Join(v.choices, ", "))
	}
	return nil
}

func (v choiceValue) String() string { return *v.field }

type stringValue struct{ field *string }

func (v stringValue) set(text string) error {
	*v.field = text
	return nil
}

func (v stringValue) String() string { return *v.field }

type listValue struct{ field *[]string }

func (v listValue) set(text string) error {
	*v.field = SplitList(text)
	return nil
}

func (v listValue) String() string { return strings.Join(*v.field, ",") }

// loginList is a list of logins, which may be spelled as in a mention or as gh prints an App's.
type loginList struct{ listValue }

func (v loginList) set(text string) error {
	*v.field = nil
	for _, login := range SplitList(text) {
		*v.field = append(*v.field, appAsBot(strings.TrimPrefix(login, "@")))
	}
	return nil
}

// isList reports whether a file may give the value as a YAML list.
func isList(v value) bool {
	switch v.(type) {
	case listValue, loginList:
		return true
	}
	return false
}

// SplitList returns the items of a comma-separated list, trimmed and without empty ones.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// The stop conditions.
const (
	// UntilClosed waits for every item to close.
	UntilClosed = "closed"
	// UntilDone, followed by an id, waits for that agent's done message.
	UntilDone = "done:"
)

type stopCondition struct{ field *string }

func (v stopCondition) set(text string) error {
	*v.field = strings.ToLower(text)
	if who, ok := strings.CutPrefix(*v.field, UntilDone); ok {
		id, err := agentmsg.ParseRecipient(who)
		*v.field = UntilDone + id
		return err
	}
	if *v.field != "" && *v.field != UntilClosed {
		return fmt.Errorf("%q is not a stop condition; use done:ID or closed", text)
	}
	return nil
}

func (v stopCondition) String() string { return *v.field }
