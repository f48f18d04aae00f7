package ghext

import (
	"context"
	"encoding/json"

	"gh-monitor/cycle/forge"
)

// etagScope returns a digest of a query and the credential that sends it. An ETag is reused only within
// its scope, because equal responses to different URLs share an ETag, and a new token invalidates them
// all.
func (a *adapter) etagScope(ctx context.Context, repo forge.Repo, query string) (string, error) {
	cred, err := a.credential(ctx, "")
	return forge.Digest(cred.digest, repo.Key(), query), err
}

// parseTag decodes a tag. A missing or damaged one gives the zero value.
func parseTag[T any](text string) T {
	var tag, none T
	if json.Unmarshal([]byte(text), &tag) != nil {
		return none
	}
	return tag
}

// formatTag encodes a tag as JSON.
func formatTag[T any](tag T) string {
	text, _ := json.Marshal(tag) // Tags hold only plain values.
	return string(text)
}
