package bus

import "slices"

// filter returns a copy of the items for which keep is true.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// findFirst returns the first message that matches.
func findFirst(messages []Message, matches func(Message) bool) (Message, bool) {
	if i := slices.IndexFunc(messages, matches); i >= 0 {
		return messages[i], true
	}
	return Message{}, false
}

// sortedSet returns the strings in order, without duplicates.
func sortedSet(items []string) []string {
	items = slices.Clone(items)
	slices.Sort(items)
	return slices.Compact(items)
}

// containsKey reports whether one of the messages has this comment key.
func containsKey(messages []Message, key string) bool {
	return slices.ContainsFunc(messages, func(m Message) bool { return m.Key() == key })
}
