package forge

import (
	"slices"
	"strings"
)

// Join is like errors.Join, but its text states a failure once, however many requests met it. It still
// wraps every error.
func Join(errs ...error) error {
	var all []error
	for _, err := range errs {
		if joined, ok := err.(*joinedErrors); ok { //nolint:errorlint // one inside a wrapper keeps the wrapper's words
			all = append(all, joined.errs...)
		} else if err != nil {
			all = append(all, err)
		}
	}

	if len(all) == 0 {
		return nil
	}
	return &joinedErrors{errs: all}
}

type joinedErrors struct{ errs []error }

func (j *joinedErrors) Unwrap() []error { return j.errs }

func (j *joinedErrors) Error() string {
	var lines []string
	for i, err := range j.errs {
		isRepeat := slices.ContainsFunc(j.errs[:i], func(earlier error) bool { return SameFailure(earlier, err) })
		if !isRepeat {
			lines = append(lines, err.Error())
		}
	}
	return strings.Join(lines, "\n")
}

// SameFailure reports whether two errors say the same, apart from which request failed.
func SameFailure(a, b error) bool { return textWithoutRequests(a) == textWithoutRequests(b) }

func textWithoutRequests(err error) string {
	text := err.Error()
	for _, e := range outermostErrors(err) {
		text = strings.Replace(text, e.Error(), e.causeAndNext(), 1)
	}
	return text
}
