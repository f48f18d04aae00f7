package forge

import "strings"

// plainConversationID returns the id in the usual URL of a conversation comment. Keys are
// compared all the time, and this is many times faster than the patterns of CommentKey.
func plainConversationID(url string) (id string, isPlain bool) {
	page, id, _ := strings.Cut(url, "#issuecomment-")
	isNumber := id != "" && strings.Trim(id, "0123456789") == ""
	return id, isNumber && !strings.Contains(page, "/issues/comments/")
}
