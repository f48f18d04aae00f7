package workspace

import "slices"

// filter returns a new slice with the items for which keep is true.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// without returns a new slice that lacks one value.
func without(values []string, unwanted string) []string {
	return filter(values, func(value string) bool { return value != unwanted })
}
