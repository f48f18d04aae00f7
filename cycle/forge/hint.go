package forge

// RepoHinter is an optional extension of Account, for a token that may be unable to ask which account
// it belongs to. Login then finds that out through a repository.
type RepoHinter interface {
	// HintRepo names a repository that the token can read. It makes no request.
	HintRepo(repo Repo)
}

// HintRepo gives the hint to a client that takes one.
func HintRepo(client *Client, repo Repo) {
	if hinter, ok := client.Account.(RepoHinter); ok {
		hinter.HintRepo(repo)
	}
}
