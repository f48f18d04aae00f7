package hook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

const (
	ownURL     = "https://github.com/o/r/pull/12#issuecomment-5"
	personsURL = "https://github.com/o/r/pull/12#issuecomment-4"
)

var (
	namedRepo = forge.Repo{Owner: "o", Name: "r"}
	byOwnURL  = watch.Receipt{Repo: namedRepo, Number: 12, Comment: "c5"}
)

func commentReceipt(number int, text string) watch.Receipt {
	return watch.Receipt{Number: number, Words: watch.DigestWords(text)}
}

func commentReceiptInRepo(number int, text string) watch.Receipt {
	return watch.Receipt{Repo: namedRepo, Number: number, Words: watch.DigestWords(text)}
}

type members = map[string]any

// receiptsAfterTool returns the receipts for a hook's input, at the zero time.
func receiptsAfterTool(t *testing.T, more members) []watch.Receipt {
	t.Helper()
	doc := members{"hook_event_name": "PostToolUse", "session_id": "s", "duration_ms": 0}
	for name, value := range more {
		doc[name] = value
	}
	text, err := json.Marshal(doc)
	if err != nil {
		t.Fatal(err)
	}
	in, err := parseInput(gjson.ParseBytes(text), "claude")
	if err != nil {
		t.Fatal(err)
	}
	return receiptsOf(in, time.Time{})
}

func expectReceipts(t *testing.T, what string, got []watch.Receipt, want ...watch.Receipt) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" && len(got)+len(want) > 0 {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAPostIsKnownByItsWords(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"sub/note.md": "From a\r\nfile.\n",
		"review.json": `{"event":"COMMENT","body":"Summary","comments":[{"path":"a","body":"Inline"}]}`,
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const tricky = "It's \"done\" (see `f` and $x).\n\n- one"
	inLoop := watch.Receipt{Repo: namedRepo, Number: 12, Words: watch.DigestWords("Fixed"), Repeated: true}

	for command, want := range map[string][]watch.Receipt{
		`gh pr comment 12 --body "Fixed in \"a\"."`:                         {commentReceipt(12, `Fixed in "a".`)},
		`git push && GH_PAGER= /usr/bin/gh -R o/r pr comment -bFixed`:       {commentReceiptInRepo(0, "Fixed")},
		`gh pr comment https://github.com/o/r/pull/12 --edit-last --body=x`: {commentReceiptInRepo(12, "x")},
		`timeout 30 gh issue comment 12 -b $'a\nb'`:                         {commentReceipt(12, "a b")},
		`bash -lc "gh pr review 12 -c -b 'It reads well'"`:                  {commentReceipt(12, "It reads well")},
		`text='In a variable'; gh pr review -r -b "$text"`:                  {commentReceipt(0, "In a variable")},
		`gh pr close 12 -c Superseded`:                                      {commentReceipt(12, "Superseded")},
		`gh pr review 12 --approve`:                                         {{Number: 12, Verdict: event.Approved}},
		`gh pr review 12 --approve -b "$FROM_ELSEWHERE"`:                    nil,

		"gh pr review 12 -c -b \"$(cat <<'EOF'\n" + tricky + "\nEOF\n)\"":       {commentReceipt(12, tricky)},
		"gh pr review 12 -c -F - <<'EOF'\n" + tricky + "\nEOF":                  {commentReceipt(12, tricky)},
		"n=3\ngh pr review 12 -c -F - <<EOF\n$n \\`left\\`\nEOF":                {commentReceipt(12, "3 `left`")},
		"cat > f <<'EOF'\n" + tricky + "\nEOF\ngh pr review 12 -c -F f && rm f": {commentReceipt(12, tricky)},
		`echo a >f; gh pr review -c -F f; echo b >f; gh pr review -c -F f`:      {commentReceipt(0, "a"), commentReceipt(0, "b")},
		`printf 'a\nb' | gh pr review 12 -c --body-file -`:                      {commentReceipt(12, "a b")},
		`cd sub && gh pr review 12 -c -F note.md`:                               {commentReceipt(12, "From a file.")},
		`gh pr review 12 -c -b "$(<sub/note.md)"`:                               {commentReceipt(12, "From a file.")},
		`gh pr review 12 -c -F missing.md`:                                      nil,
		`gh pr review 12 -c -F sub`:                                             nil,

		`gh api repos/o/r/issues/12/comments -f body=Done --silent`:                          {commentReceiptInRepo(12, "Done")},
		`gh api repos/{owner}/{repo}/pulls/12/comments/7/replies -F body=@sub/note.md`:       {commentReceipt(12, "From a file.")},
		`gh api -X PATCH /repos/o/r/issues/comments/5 -f body=@literal --jq .id`:             {commentReceipt(0, "@literal")},
		`gh api repos/o/r/pulls/12/reviews --input review.json`:                              {commentReceiptInRepo(12, "Summary"), commentReceiptInRepo(12, "Inline")},
		`for c in 7 8; do gh api repos/o/r/pulls/12/comments/$c/replies -f body=Fixed; done`: {inLoop},

		`gh api graphql -f query='mutation{addPullRequestReviewThreadReply(input:{body:"a\nb"}){clientMutationId}}'`: {commentReceipt(0, "a b")},
		`gh api graphql -f body=x -f query='mutation($body: String!){addComment(input:{body: $body}){subject{id}}}'`: {commentReceipt(0, "x")},

		`tea comment --login me -r o/r 12 "On Gitea"`:               {commentReceiptInRepo(12, "On Gitea")},
		`tea pulls reject 12 Not yet`:                               {commentReceipt(12, "Not yet")},
		`tea pr lgtm 12`:                                            {{Number: 12, Verdict: event.Approved}},
		`tea api -X POST repos/o/r/issues/12/comments -f body=Done`: {commentReceiptInRepo(12, "Done")},
	} {
		got := receiptsAfterTool(t, members{"cwd": dir, "tool_name": "Bash", "tool_input": members{"command": command}})
		expectReceipts(t, command, got, want...)
	}
}

func TestAPostInPowerShellIsKnownByItsWords(t *testing.T) {
	for command, text := range map[string]string{
		`gh pr review 12 -c -b 'It''s in C:\dir'`:                            `It's in C:\dir`,
		"git push; & 'C:\\bin\\gh.exe' pr review 12 -c `\r\n -b \"a`nb`$\"":  "a b$",
		`gh pr review 12 -c -b "Say ""no"" to a\b"`:                          `Say "no" to a\b`,
		"$body = @'\r\nIt's `f`\r\n'@\r\ngh pr review 12 --comment -b $body": "It's `f`",
		"$n = 'two'\n@\"\n$n \"left\"\n\"@ | gh pr review 12 -c -F -":        `two "left"`,
	} {
		got := receiptsAfterTool(t, members{"tool_name": "PowerShell", "tool_input": members{"command": command}})
		expectReceipts(t, command, got, commentReceipt(12, text))
	}
}

func TestAPostWithUnknownWordsIsKnownByItsURL(t *testing.T) {
	const comment = `gh pr comment 12 -b "$(./summary)"`
	for harness, response := range map[string]any{
		"claude": members{"stdout": ownURL + "\n"},
		"codex":  ownURL + "\n",
		"gemini": members{"llmContent": "<untrusted_context>\nOutput: " + ownURL + "\nProcess Group PGID: 1\n</untrusted_context>"},
	} {
		expectReceipts(t, harness, receiptsAfterTool(t, members{"tool_input": members{"command": comment}, "tool_response": response}), byOwnURL)
	}

	edited := byOwnURL
	edited.Edit = true
	reply := fmt.Sprintf(`{"html_url":%q,"body":%q}`, ownURL, `see "url":"`+personsURL+`"`)
	for _, c := range []struct {
		command, output string
		want            watch.Receipt
	}{
		{comment + " --edit-last", ownURL, edited},
		{"gh pr comment 12 -b Look --attach a.png && gh pr checks", ownURL + "\nlint\tpass", byOwnURL},
		{`./summary | gh api repos/o/r/issues/12/comments --input -`, reply, byOwnURL},
	} {
		got := receiptsAfterTool(t, members{"tool_input": members{"command": c.command}, "tool_response": c.output})
		expectReceipts(t, c.command, got, c.want)
	}
}

func TestReadingCommentsLeavesNoReceipt(t *testing.T) {
	for _, command := range []string{
		"gh pr view 12 --comments",
		"gh api repos/o/r/issues/12/comments --jq .[].html_url",
		"gh api -X GET repos/o/r/issues/12/comments -f body=x",
		"gh api repos/o/r/issues/comments/4/reactions -f content=eyes",
		"gh api -X DELETE repos/o/r/issues/comments/4",
		`gh api graphql -f query='{node(id:"x"){... on IssueComment{url body}}}'`,
		`gh api graphql -f query='mutation{resolveReviewThread(input:{threadId:"x"}){thread{comments(first:1){nodes{url}}}}}'`,
		`gh api graphql -f query='mutation($i:AddCommentInput!){addComment(input:$i){subject{... on Issue{comments(first:1){nodes{url}}}}}}'`,
		"tea api repos/o/r/issues/12/comments -f body=x",
		"gh pr comment --help",
		"gh pr comment 12 --delete-last --yes",
		"echo gh pr comment 12 -b x",
		"cat <<EOF\ngh pr comment 12 -b x\nEOF",
		`gh pr comment 12 -b "$X" >/dev/null; gh pr view --json comments --jq .comments[0].url`,
		`gh pr review 12 -c -b "$X"; ./list-comments`,
		`gh pr comment 12 -b 'never closed`,
	} {
		expectReceipts(t, command, receiptsAfterTool(t, members{"tool_input": members{"command": command}, "tool_response": personsURL}))
	}

	for command, want := range map[string][]watch.Receipt{
		`./list-comments; gh pr comment 12 -b "$X"`: nil,
		`./list-comments; gh pr comment 12 -b x`:    {commentReceipt(12, "x")},
	} {
		got := receiptsAfterTool(t, members{"tool_input": members{"command": command}, "tool_response": personsURL + "\n" + ownURL})
		expectReceipts(t, command, got, want...)
	}
}

func TestANewItemsDescriptionLeavesAReceipt(t *testing.T) {
	const url = "https://github.com/o/r/pull/12"
	byWords := watch.Receipt{Description: true, Words: watch.DigestWords("tester: look")}
	byURL := watch.Receipt{Description: true, Repo: namedRepo, Number: 12, Comment: "d12"}
	inRepo := byWords
	inRepo.Repo = namedRepo

	for command, want := range map[string][]watch.Receipt{
		`gh pr create -d -t Title -b "tester: look"`:              {byWords},
		"gh issue new -R o/r --title T -F - <<E\ntester: look\nE": {inRepo},
		`tea issues create -r o/r -t T -d "tester: look"`:         {inRepo},
		`tea pr c -b main --description "tester: look"`:           {byWords},
		`git push && gh pr create --fill`:                         {byURL},
		`gh issue create -t T -b "$(./describe)"`:                 {byURL},
		`gh pr create --fill || gh pr view 12 --json url -q .url`: nil,
		`gh pr create --web -b "tester: look"`:                    nil,
		`gh pr create --help`:                                     nil,
		`gh release create v1 -F notes`:                           nil,
	} {
		expectReceipts(t, command, receiptsAfterTool(t, members{"tool_input": members{"command": command}, "tool_response": url}), want...)
	}

	arguments := members{"owner": "o", "repo": "r", "body": "tester: look"}
	expectReceipts(t, "an MCP tool", receiptsAfterTool(t, members{"tool_name": "mcp__github__create_issue", "tool_input": arguments}), inRepo)

	exists := members{"tool_input": members{"command": "gh pr create --fill"}, "tool_response": "a pull request already exists:\n" + url}
	expectReceipts(t, "a pull request that exists", receiptsAfterTool(t, exists))
}

func TestAnMCPToolsPostIsKnownByItsWords(t *testing.T) {
	arguments := members{"owner": "o", "repo": "r", "pullNumber": 12, "body": "Done"}
	for name, posts := range map[string]bool{
		"mcp__github__add_issue_comment":                 true,
		"mcp__github__add_reply_to_pull_request_comment": true,
		"mcp__github__pull_request_review_write":         true,
		"mcp_gitea_create_issue_comment":                 true,
		"mcp__github__get_pull_request_comments":         false,
		"mcp__github__update_pull_request":               false,
		"mcp__gh-monitor__reply":                         false,
	} {
		var want []watch.Receipt
		if posts {
			want = append(want, commentReceiptInRepo(12, "Done"))
		}
		expectReceipts(t, name, receiptsAfterTool(t, members{"tool_name": name, "tool_input": arguments}), want...)
	}
}

func TestAFailedToolLeavesOnlyWhatItMayHavePosted(t *testing.T) {
	for _, c := range []struct {
		tool      string
		arguments members
		want      []watch.Receipt
	}{
		{"Bash", members{"command": "gh pr review 12 -c -b x && gh pr checks"}, []watch.Receipt{commentReceipt(12, "x")}},
		{"Bash", members{"command": "gh pr review 12 --approve"}, nil},
		{"mcp__github__add_issue_comment", members{"body": "x"}, nil},
	} {
		got := receiptsAfterTool(t, members{"hook_event_name": "PostToolUseFailure", "tool_name": c.tool, "tool_input": c.arguments})
		expectReceipts(t, fmt.Sprint(c.arguments), got, c.want...)
	}
}

func TestAReceiptCoversTheTimeThatTheToolRan(t *testing.T) {
	for reported, want := range map[any]time.Duration{1500: 1500 * time.Millisecond, nil: assumedDuration} {
		r := receiptsAfterTool(t, members{"duration_ms": reported, "tool_input": members{"command": "gh pr comment -b x"}})[0]
		if got := r.To.Sub(r.From); got != want {
			t.Errorf("a duration of %v ms covers %s, want %s", reported, got, want)
		}
	}
}

func FuzzReceipts(f *testing.F) {
	for _, seed := range []string{
		`gh pr comment -b "$(cat <<E` + "\nx\nE\n)\"", "@'\n'@ | tea c 1", "& gh api -X", `a=${b:-$(gh pr review -a)}`, "tea pr a",
		"a=xx;" + strings.Repeat("a=$a$a;", 40) + "gh pr comment -b $a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, tool := range []string{"Bash", "PowerShell"} {
			for _, r := range receiptsOf(input{command: command, output: ownURL, tool: toolCall{name: tool}}, time.Time{}) {
				if r.Comment == "" && r.Words == "" && r.Verdict == "" {
					t.Errorf("%s gives the empty receipt %+v", tool, r)
				}
			}
		}
	})
}
