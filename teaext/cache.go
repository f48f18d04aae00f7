package teaext

import (
	"strconv"

	"gh-monitor/cycle/forge"
)

// cacheKey returns the key of a cache entry that belongs to this credential. Newer releases of tea keep
// OAuth tokens elsewhere, so the user and the time of the login are part of the key too.
func (s savedLogin) cacheKey(kind string) string {
	return "gitea-" + kind + "-" + forge.Digest(s.URL, s.Token, s.User, strconv.FormatInt(s.Created, 10))
}
