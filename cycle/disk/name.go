package disk

import (
	"regexp"
	"strings"
)

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9._-]`)
	// deviceName matches the names that Windows reserves.
	deviceName = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// Name turns a host, owner, repository or id into one path element that is
// valid on every system and the same in any letter case.
func Name(text string) string {
	name := unsafeInName.ReplaceAllString(strings.ToLower(text), "_")
	if name == "" || strings.HasSuffix(name, ".") || deviceName.MatchString(name) {
		return "+" + name + "+"
	}
	return name
}
