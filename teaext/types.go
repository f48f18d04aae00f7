package teaext

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

// record is the id that most of the API's objects have.
type record struct {
	ID int64 `json:"id"`
}

func (r record) rowID() int64 { return r.ID }
func (r record) valid() bool  { return r.ID != 0 }

type user struct {
	record
	Login string `json:"login"`
}

// ghostID is the id of the user that stands for a deleted account. The forge's own accounts have lower ids.
const ghostID = -1

func (u user) name() string {
	if u.ID == ghostID || u.Login == "" {
		return "ghost"
	}
	return u.Login
}

// isBot reports whether the user is one of the forge's own accounts. Other bots cannot be recognised,
// since the API shows no type of user.
func (u user) isBot() bool {
	return u.ID < ghostID || u.Login == "gitea-actions" || u.Login == "forgejo-actions"
}

type repository struct {
	record
	Name        string `json:"name"`
	Owner       user   `json:"owner"`
	Archived    bool   `json:"archived"`
	Permissions struct {
		Admin bool `json:"admin"`
		Push  bool `json:"push"`
	} `json:"permissions"`
}

func (r repository) valid() bool { return r.ID != 0 && r.Name != "" && r.Owner.Login != "" }

type label struct {
	record
	Name string `json:"name"`
}

// issue is an issue, or a pull request if Pull is set.
type issue struct {
	record
	Number    int       `json:"number"`
	State     string    `json:"state"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	User      user      `json:"user"`
	URL       string    `json:"html_url"`
	Labels    []label   `json:"labels"`
	Locked    bool      `json:"is_locked"`
	Repo      record    `json:"repository"`
	Pull      *struct{} `json:"pull_request"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ClosedAt  time.Time `json:"closed_at"`
}

func (i issue) toItem() forge.Item {
	item := forge.Item{
		Number:    i.Number,
		Pull:      i.Pull != nil,
		Open:      i.State == "open",
		Title:     i.Title,
		Body:      i.Body,
		Author:    i.User.name(),
		URL:       i.URL,
		CreatedAt: i.CreatedAt.UTC(),
		UpdatedAt: i.UpdatedAt.UTC(),
	}
	if !item.Open {
		item.ClosedAt = i.ClosedAt.UTC()
	}

	for _, l := range i.Labels {
		if !slices.Contains(item.Labels, l.Name) {
			item.Labels = append(item.Labels, l.Name)
		}
	}
	return item
}

type comment struct {
	record
	User      user      `json:"user"`
	Body      string    `json:"body"`
	URL       string    `json:"html_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (c comment) toComment(kind forge.Kind, number int) forge.Comment {
	return forge.Comment{
		Ref:       forge.Ref{Number: number, Kind: kind, ID: c.ID, URL: c.URL},
		Author:    c.User.name(),
		Bot:       c.User.isBot(),
		Body:      c.Body,
		Edited:    c.UpdatedAt.After(c.CreatedAt),
		CreatedAt: c.CreatedAt.UTC(),
		UpdatedAt: c.UpdatedAt.UTC(),
	}
}

var commentURL = regexp.MustCompile(`/(?:issues|pulls)/(\d+)(?:/files)?#issuecomment-(\d+)$`)

// parseCommentURL returns the item's number and the comment's id from a comment's URL. A comment's JSON
// lacks the first, and a review's the second. Both are zero for any other URL.
func parseCommentURL(url string) (number int, id int64) {
	if m := commentURL.FindStringSubmatch(url); m != nil {
		number, _ = strconv.Atoi(m[1])
		id, _ = strconv.ParseInt(m[2], 10, 64)
	}
	return number, id
}

// sortOldestFirst sorts the comments in place and returns them. Ties go by id, since comments of every
// kind share one sequence of ids.
func sortOldestFirst(comments []forge.Comment) []forge.Comment {
	slices.SortFunc(comments, forge.OldestFirst)
	return comments
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }
