package bus

// postID identifies one send. Every comment that it left has the same sender, key and text.
type postID struct{ from, sendKey, hash string }

// duplicateFinder finds the comments that repeat another because a post was retried
// and its first attempt landed after all. It holds the key of each post's original.
type duplicateFinder map[postID]string

// match returns the key of the message that m repeats, or "" if it repeats none.
// The first message of a post that it is given becomes the original.
func (originals duplicateFinder) match(m Message) string {
	if m.SendKey == "" {
		return ""
	}
	p := postID{from: m.From, sendKey: m.SendKey, hash: m.Hash}
	if first, ok := originals[p]; ok && first != m.Key() {
		return first
	}
	originals[p] = m.Key()
	return ""
}

// findOriginals maps the key of each duplicate of a request or question to the key of the
// message that it repeats. Routed messages are matched first: one that has been
// routed stays the original, since its event is named after it.
func (t Thread) findOriginals(all []Message) map[string]string {
	original := map[string]string{}
	duplicates := duplicateFinder{}
	for _, routed := range []bool{true, false} {
		for _, m := range all {
			if m.Routed != routed || !m.expectsAnswer() {
				continue
			}
			if _, recorded := t.byKey[m.Twin]; recorded {
				original[m.Key()] = m.Twin
			} else if first := duplicates.match(m); first != "" {
				original[m.Key()] = first
			}
		}
	}
	return original
}
