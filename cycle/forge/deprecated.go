package forge

// Talk is the former name of Discussion.
//
// Deprecated: Use Discussion.
type Talk = Discussion

// Recall is the former name of LoadMemo.
//
// Deprecated: Use LoadMemo.
func Recall[T any](m Memo, key string) T { return LoadMemo[T](m, key) }

// Revise is the former name of UpdateMemo.
//
// Deprecated: Use UpdateMemo.
func Revise[T any](m Memo, key string, change func(*T)) error { return UpdateMemo(m, key, change) }
