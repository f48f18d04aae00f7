package messaging

import (
	"errors"
	"testing"

	"gh-monitor/cycle/forge"
)

func TestFeedsThatFailAlikeAreOneError(t *testing.T) {
	failed := func(feed string, cause error) error {
		return &feedError{repo: forge.Repo{Owner: "o", Name: "r"}, contents: feedContents[feed], causes: []error{cause}}
	}
	outage := func(request string) error {
		return &forge.Error{Cause: "git.test had a server error", Next: "try again later", Request: request}
	}
	commentsOutage := outage("GET comments")
	denied := forge.Errorf(forge.Forbidden, "check the token", "git.test denied access")

	err := joinFeedErrors(
		failed(itemFeed, outage("GET issues")), failed(commentFeed, commentsOutage), failed(inlineFeed, denied))

	want := "cannot read the issues, pull requests and comments of o/r: " +
		"git.test had a server error; try again later (GET issues)\n" +
		"cannot read the review comments of o/r: git.test denied access; check the token"
	if err.Error() != want {
		t.Errorf("got:\n%s\nwant:\n%s", err, want)
	}
	if !errors.Is(err, commentsOutage) || !forge.Is(err, forge.Forbidden) {
		t.Error("the failure of a feed is not wrapped")
	}
	if err := joinFeedErrors(nil, errPaused, nil); !errors.Is(err, errPaused) {
		t.Errorf("a paused read gave %v", err)
	}
}
