package settings

import (
	"errors"
	"fmt"
	"strings"

	"gh-monitor/cycle/bus"
)

// ParsePerson parses the login of a person, which may be Me.
func ParsePerson(text string) (login string, err error) {
	login, _, err = ParsePairing(text)
	switch {
	case err != nil, strings.Contains(text, "="):
		return "", fmt.Errorf("%q is not a login; name a person by their login alone, or as @me", text)
	case strings.HasSuffix(login, "[bot]"):
		return "", fmt.Errorf("%s is an App, not a person; pair it with an id, as in `gh monitor trust add '%s=ID'`",
			login, login)
	}
	return login, nil
}

// readPeople reads the list of logins that are opted in as people.
func readPeople(f *file) (people bus.People, err error) {
	node := f.find(peopleKey)
	if node == nil || node.Tag == nullTag {
		return nil, nil
	}
	text, err := f.textOf(node)
	if err != nil {
		return nil, err
	}

	for _, item := range SplitList(text) {
		login, err := ParsePerson(item)
		if login == Me {
			err = errors.New("@me has no meaning in a file; write the login, or use `gh monitor trust add @me --person`")
		}
		if err != nil {
			return nil, f.errorAt(node, err)
		}
		people = people.With(login)
	}
	return people, nil
}

// EditPeople changes who is opted in as a person in a repository.
func (ed Editor) EditPeople(repo Repository, change func(bus.People) bus.People) error {
	return ed.editFile(repo.Scope(), func(f *file) error {
		people, err := readPeople(f)
		if err != nil {
			return err
		}

		people = change(people)
		if len(people) == 0 {
			f.put(peopleKey, nil)
			return nil
		}
		return encodeSection(f, peopleKey, people)
	})
}
