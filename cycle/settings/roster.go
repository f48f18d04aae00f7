package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// Me stands for the authenticated login in a pairing.
const Me = "@me"

var loginPattern = regexp.MustCompile(`^\w[\w.-]*(\[bot\])?$`)

// ParsePairing parses LOGIN[=ID[,ID]…], where LOGIN may be Me and an id may be bus.AnyID.
func ParsePairing(text string) (login string, ids []string, err error) {
	loginText, idList, _ := strings.Cut(strings.ToLower(text), "=")
	login, err = parseLogin(strings.TrimSpace(loginText))
	if err != nil {
		return "", nil, err
	}

	for _, item := range SplitList(idList) {
		if item == bus.AnyID {
			ids = append(ids, item)
			continue
		}
		id, err := agentmsg.ParseID(item)
		if err != nil {
			return "", nil, err
		}
		ids = append(ids, id)
	}
	return login, ids, nil
}

// parseLogin returns Me as it is, and any other login without its @.
func parseLogin(login string) (string, error) {
	if login == Me {
		return Me, nil
	}

	login = strings.TrimPrefix(appAsBot(login), "@")
	if !loginPattern.MatchString(login) {
		return "", fmt.Errorf("%q is not a login; write LOGIN=ID, such as @me=builder", login)
	}
	return login, nil
}

// appAsBot turns app/NAME, which is how gh prints an App, into its login NAME[bot]. It leaves other logins alone.
func appAsBot(login string) string {
	if name, isApp := strings.CutPrefix(login, "app/"); isApp {
		return name + "[bot]"
	}
	return login
}

// readRoster reads the roster in a repository's file. Without one, it returns an empty roster.
func readRoster(f *file, scope Scope) (bus.Roster, error) {
	roster := bus.Roster{}
	n := f.find(rosterKey)
	if n == nil || n.Tag == nullTag {
		return roster, nil
	}
	if err := f.checkMapping(n, strings.ToLower); err != nil {
		return nil, err
	}

	idsByLogin := map[string][]string{}
	for key, value := range pairs(n) {
		text, err := f.textOf(value)
		if err != nil {
			return nil, err
		}
		login, ids, err := ParsePairing(key.Value + "=" + text)
		if login == Me {
			err = errors.New("@me has no meaning in a file; write the login, or use `gh monitor trust add @me=ID`")
		}
		if err != nil {
			return nil, f.errorAt(key, err)
		}
		idsByLogin[login] = append(idsByLogin[login], ids...)
	}

	for login, ids := range idsByLogin {
		if len(ids) > 0 {
			roster.Add(forge.TypedLogin(scope.host(), login), ids...)
		}
	}
	return roster, nil
}

// EditRoster changes a repository's roster.
func (ed Editor) EditRoster(repo Repository, change func(bus.Roster) error) error {
	return ed.editFile(repo.Scope(), func(f *file) error {
		roster, err := readRoster(f, repo.Scope())
		if err != nil {
			return err
		}
		if err := change(roster); err != nil {
			return err
		}
		return encodeSection(f, rosterKey, roster)
	})
}
