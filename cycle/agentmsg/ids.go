package agentmsg

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxIDLength = 64

var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func isValidID(id string) bool { return len(id) <= maxIDLength && idPattern.MatchString(id) }

// ParseID parses the id of one agent. Unlike ParseRecipient, it rejects Any.
func ParseID(text string) (string, error) {
	id, err := ParseRecipient(text)
	if id == Any {
		return "", fmt.Errorf("%q is reserved for messages to every agent; choose another id", Any)
	}
	return id, err
}

// ParseRecipient parses an agent id, or Any, as a person types it. It returns the id in lower case, without an @.
func ParseRecipient(text string) (string, error) {
	id := strings.TrimPrefix(strings.TrimSpace(text), "@")
	if !isValidID(id) {
		return "", fmt.Errorf("%q is not an agent id; "+
			"use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit", text)
	}
	return strings.ToLower(id), nil
}

// ErrNoRecipient is the error for a message that is addressed to nobody.
var ErrNoRecipient = errors.New("the message has no recipient; name an agent with --to, or use --to any")

// ParseAddressee is like ParseRecipient, but takes a name with a leading @ for a person, and returns their PersonID.
func ParseAddressee(text string) (string, error) {
	id, err := ParseRecipient(text)
	switch {
	case !IsPerson(strings.TrimSpace(text)):
		return id, err
	case err != nil:
		return "", fmt.Errorf("%q is not a login, and it is not an agent id; "+
			"write @LOGIN for a person, or the id of an agent", text)
	}
	return PersonID(id), nil
}

// ParseAddressees parses comma-separated lists of agents and people, and returns each of them once.
func ParseAddressees(lists ...string) (ids []string, err error) {
	for text := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if strings.TrimSpace(text) == "" {
			continue
		}
		id, err := ParseAddressee(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil, ErrNoRecipient
	}
	return ids, nil
}
