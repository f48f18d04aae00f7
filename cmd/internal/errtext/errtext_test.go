package errtext

import "testing"

func TestExplain(t *testing.T) {
	for _, c := range []struct{ name, given, want string }{
		{
			name:  "GitHub, not found",
			given: `cannot read o/r#99: github.com answered HTTP 404, "Not Found"; check the name`,
			want:  `cannot read o/r#99: not found on github.com; check the name (HTTP 404)`,
		}, {
			name:  "GitHub, with a message of its own",
			given: `cannot comment on o/r#1: github.com answered HTTP 403, "It is \"locked\"; sorry"; check the rights`,
			want:  `cannot comment on o/r#1: github.com denied access: "It is \"locked\"; sorry"; check the rights (HTTP 403)`,
		}, {
			name:  "a subject that is named twice",
			given: `cannot watch github.com/o/r#99: cannot read o/r#99: no such pull request; check the name`,
			want:  `cannot watch github.com/o/r#99: no such pull request; check the name`,
		}, {
			name: "feeds that share a cause, and one that does not",
			given: "the items feed of o/r: cannot list the items of o/r: github.com answered HTTP 502; try again later\n" +
				"the comments feed of o/r: cannot list the comments of o/r: github.com answered HTTP 502; try again later\n" +
				"the inline feed of o/r: no answer from github.com: EOF; check the connection",
			want: "cannot read the issues, pull requests and comments of o/r: github.com had a server error; try again later (HTTP 502)\n" +
				"cannot read the review comments of o/r: no answer from github.com: EOF; check the connection",
		}, {
			name:  "Gitea, not found",
			given: `GET repos/o/r/issues/99 on git.test:3000: HTTP 404: not found; check the name`,
			want:  `o/r#99 was not found on git.test:3000; check the name (HTTP 404 from GET repos/o/r/issues/99)`,
		}, {
			name:  "Gitea, a bad token",
			given: `GET user on git.test: HTTP 401: user does not exist; create a token`,
			want:  `git.test rejected the token: user does not exist; create a token (HTTP 401 from GET user)`,
		}, {
			name:  "Gitea, down",
			given: `GET user on git.test failed: Get "http://git.test/api/v1/user": connection refused; check the address`,
			want:  `no answer from git.test: connection refused; check the address (GET user)`,
		}, {
			name: "Gitea, down for two requests through tea",
			given: `GET user on git.test failed: tea exited with status 1: Error: request failed: Get "http://git.test/a": EOF; wait` + "\n" +
				`GET version on git.test failed: tea exited with status 1: Error: request failed: Get "http://git.test/b": EOF; wait`,
			want: `no answer from git.test: EOF; wait (GET user)`,
		}, {
			name:  "Gitea, behind a proxy",
			given: `GET user on git.test got a reply that is not the API's (HTTP 200); check any proxy`,
			want:  `the answer from git.test did not come from its API; check any proxy (HTTP 200 from GET user)`,
		}, {
			name:  "Bitbucket",
			given: `cannot read o/r#1 on Bitbucket: HTTP 503; try again later`,
			want:  `cannot read o/r#1: Bitbucket had a server error; try again later (HTTP 503)`,
		}, {
			name:  "anything else",
			given: "choose from:\nid\nid",
			want:  "choose from:\nid\nid",
		},
	} {
		if got := Explain(c.given); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
