package forge

import (
	"strings"
	"time"
)

// Item is an issue or a pull request.
type Item struct {
	Number    int
	Pull      bool
	Open      bool
	Title     string
	Body      string // the description
	Author    string
	Outsider  bool // as in Comment
	URL       string
	Labels    []string
	CreatedAt time.Time
	UpdatedAt time.Time
	ClosedAt  time.Time
}

// Description returns the item's description as its first comment. No forge lists the time
// of a description's last edit, so UpdatedAt is the item's, which moves with any activity.
func (i Item) Description() Comment {
	return Comment{
		Ref:       Ref{Number: i.Number, Kind: Description, ID: int64(i.Number), URL: i.URL + descriptionAnchor},
		Author:    i.Author,
		Outsider:  i.Outsider,
		Body:      i.Body,
		CreatedAt: i.CreatedAt,
		UpdatedAt: i.UpdatedAt,
	}
}

// descriptionAnchor makes an item's URL name its description. The forges' own anchors add an id to it.
const descriptionAnchor = "#issue"

// NamesDescription reports whether a URL is that of an item's description.
func NamesDescription(url string) bool { return strings.HasPrefix(CommentKey(url), "d") }
