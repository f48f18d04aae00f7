package setup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// addedRules edits our permission rules in a file that also has the user's. It lists the rules that it has
// added in a second file, so that a removal spares a rule that the user had written in the same words.
type addedRules struct {
	wiring Wiring
	path   string
	added  []string
}

// readAddedRules reads the list of the rules that earlier runs have added.
func (w Wiring) readAddedRules(paths configPaths) (*addedRules, error) {
	r := &addedRules{wiring: w, path: filepath.Join(paths.root, programName+"-rules.txt")}
	text, err := readSettings(r.path)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %s: %w; fix or delete it, and run setup again", r.path, err)
	}
	for line := range strings.Lines(text) {
		if rule := strings.TrimSpace(line); rule != "" && rule[0] != '#' {
			r.added = append(r.added, rule)
		}
	}
	return r, nil
}

func (r *addedRules) has(rule string) bool { return slices.Contains(r.added, rule) }

func (r *addedRules) add(rule string) {
	if !r.has(rule) {
		r.added = append(r.added, rule)
	}
}

// untouched reports whether this run neither adds nor removes a rule.
func (r *addedRules) untouched() bool {
	return !r.wiring.Allow && (!r.wiring.Remove || len(r.added) == 0)
}

// listFile returns the file that lists the added rules. It must be planned after the edit that fills the list.
func (r *addedRules) listFile() managedFile {
	const header = "# The permission rules that `gh monitor setup --allow` added, and that `--remove` takes out.\n"
	edit := func(string) (string, error) {
		if r.wiring.Remove || len(r.added) == 0 {
			return "", nil
		}
		return header + strings.Join(r.added, "\n") + "\n", nil
	}
	return managedFile{path: r.path, description: "list of the rules added", edit: edit, optional: true}
}

// editClaude edits the arrays permissions.allow and permissions.deny. Any deny or ask rule wins over an allow rule.
func (r *addedRules) editClaude(root node) error {
	if r.untouched() {
		return nil
	}
	return root.editMember("permissions", "{}", func(permissions node) error {
		if err := r.editList(permissions, "allow", r.wiring.claudeRules()); err != nil {
			return err
		}
		return r.editList(permissions, "deny", r.wiring.claudeDenials())
	})
}

// editList adds the rules that one of Claude Code's arrays lacks, or takes out those that were added.
func (r *addedRules) editList(permissions node, key string, ours []string) error {
	ruleOf := func(n node) string { return gjson.Parse(n.compact()).Str }
	// The user may have written one of our rules into the other array too, to overrule it.
	belongsHere := func(rule string) bool { return isDenial(rule) == (key == "deny") }

	return permissions.editMember(key, "[]", func(rules node) error {
		if r.wiring.Remove {
			rules.filter(func(n node) bool { return !r.has(ruleOf(n)) || !belongsHere(ruleOf(n)) })
			return nil
		}
		for _, rule := range ours {
			if !slices.ContainsFunc(rules.elements(), func(n node) bool { return ruleOf(n) == rule }) {
				rules.add("").set(compactJSON(rule))
				r.add(rule)
			}
		}
		return nil
	})
}

// editOpenCode edits the object permission, whose keys are tools, and permission.bash, whose keys are commands.
func (r *addedRules) editOpenCode(root node) error {
	if r.untouched() {
		return nil
	}
	var commands, tools []string
	for _, prefix := range r.wiring.commandPrefixes() {
		commands = append(commands, prefix+" *")
	}
	for _, tool := range allowedTools {
		tools = append(tools, programName+"_"+tool)
	}

	return withinActions(root, "permission", func(permission node) error {
		err := withinActions(permission, "bash", func(bash node) error {
			r.editActions(bash, append(commands, r.wiring.deniedPatterns()...)) // the last match wins
			return nil
		})
		r.editActions(permission, tools)
		return err
	})
}

// editActions gives each key that has none its action, or takes out those that were added.
func (r *addedRules) editActions(actions node, keys []string) {
	if r.wiring.Remove {
		for _, key := range r.added {
			if action, ok := actions.member(key); ok && action.compact() == actionFor(key) {
				actions.drop(key)
			}
		}
		return
	}

	for _, key := range keys {
		if _, ok := actions.member(key); !ok {
			actions.add(key).set(actionFor(key))
			r.add(key)
		}
	}
}

// actionFor returns OpenCode's action for one of our keys, as JSON.
func actionFor(key string) string {
	if isDenial(key) {
		return `"deny"`
	}
	return `"allow"`
}

// withinActions edits an object of OpenCode's actions. A single action such as "ask" stands for {"*": "ask"}.
func withinActions(parent node, key string, edit func(node) error) error {
	if actions, ok := parent.member(key); ok && actions.kind() == '"' {
		actions.set(`{"*":` + actions.compact() + `}`)
	}
	return parent.editMember(key, "{}", edit)
}
