package watch

import (
	"cmp"
	"maps"
	"slices"
)

// filter returns a copy of the items for which keep is true.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// sortedSet returns the items in order, without duplicates.
func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// cloneMap returns a copy that can be written to. maps.Clone would return nil for a nil map.
func cloneMap[V any](m map[string]V) map[string]V {
	clone := map[string]V{}
	maps.Copy(clone, m)
	return clone
}
