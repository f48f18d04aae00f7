package ghtest

import (
	"reflect"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

// query is one GraphQL operation being run.
type query struct {
	*call
	schema      *ast.Schema // nil without GitHub's schema
	document    *ast.QueryDocument
	variables   args
	errors      []graphError
	cost        int                  // in points of the quota
	nodeCount   int                  // the most nodes that it can return
	pullsRead   map[*item]bool       // counted against Switches.MaxBatch
	mergeStates map[*item]mergeState // see mergeStateOf
}

// node is a GraphQL object. A field is a scalar, a node, an entity, a resolver,
// a graphError or a slice of those.
type node struct {
	typeName string
	fields   object
}

func newNode(typeName string, fields object) node { return node{typeName: typeName, fields: fields} }

// entity is stored state that becomes a node, or nil, when a query reaches it.
type entity interface{ node(q *query) any }

// resolver computes a field only when a query selects it. It is for fields that take arguments or are costly.
type resolver func(args) any

func (q *query) addError(err graphError, path []any) {
	err.Path = slices.Clone(path)
	q.errors = append(q.errors, err)
}

var commentTypes = []string{"Issue", "PullRequest", "IssueComment", "PullRequestReviewComment", "PullRequestReview"}

// abstractTypes lists the modelled members of interfaces and unions.
var abstractTypes = map[string][]string{
	"Actor":                    {"User", "Bot"},
	"RepositoryOwner":          {"User"},
	"Comment":                  commentTypes,
	"Reactable":                commentTypes,
	"RepositoryNode":           commentTypes,
	"UpdatableComment":         commentTypes,
	"Minimizable":              commentTypes[2:],
	"IssueOrPullRequest":       commentTypes[:2],
	"Closable":                 commentTypes[:2],
	"Labelable":                commentTypes[:2],
	"Lockable":                 commentTypes[:2],
	"GitObject":                {"Commit", "Blob", "Tree"},
	"RequirableByPullRequest":  {"CheckRun", "StatusContext"},
	"StatusCheckRollupContext": {"CheckRun", "StatusContext"},
}

// matchesType reports whether a fragment with that type condition applies to the node.
func (n node) matchesType(condition string) bool {
	switch condition {
	case "", n.typeName:
		return true
	case "Node":
		return n.fields["id"] != nil
	}
	return slices.Contains(abstractTypes[condition], n.typeName)
}

// skipped reports whether @skip or @include leaves a selection out.
func (q *query) skipped(directives ast.DirectiveList) bool {
	return slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		condition := q.arguments(d.Arguments).flag("if")
		return d.Name == "skip" && condition || d.Name == "include" && !condition
	})
}

// collectFields returns the fields of a selection. It expands the fragments that apply, and merges fields
// that have the same alias.
func (q *query) collectFields(set ast.SelectionSet, applies func(condition string) bool) []*ast.Field {
	var fields []*ast.Field
	spread := map[string]bool{}
	var walk func(ast.SelectionSet)
	walk = func(set ast.SelectionSet) {
		for _, selection := range set {
			switch s := selection.(type) {
			case *ast.Field:
				if q.skipped(s.Directives) {
					continue
				}
				if same := findLast(fields, func(f *ast.Field) bool { return f.Alias == s.Alias }); same != nil {
					same.SelectionSet = slices.Concat(same.SelectionSet, s.SelectionSet)
					continue
				}
				field := *s
				fields = append(fields, &field)
			case *ast.InlineFragment:
				if !q.skipped(s.Directives) && applies(s.TypeCondition) {
					walk(s.SelectionSet)
				}
			case *ast.FragmentSpread:
				fragment := q.document.Fragments.ForName(s.Name)
				if fragment == nil {
					q.addError(graphError{Message: "Fragment " + s.Name + " was used, but not defined"}, nil)
				} else if !spread[s.Name] && !q.skipped(s.Directives) && applies(fragment.TypeCondition) {
					spread[s.Name] = true
					walk(fragment.SelectionSet)
				}
			}
		}
	}

	walk(set)
	return fields
}

// resolveObject returns the JSON for the selected fields of a node.
func (q *query) resolveObject(n node, set ast.SelectionSet, path []any) object {
	out := object{}
	for _, field := range q.collectFields(set, func(condition string) bool { return q.fragmentApplies(n, condition) }) {
		if field.Name == "__typename" {
			out[field.Alias] = n.typeName
			continue
		}
		value, modelled := n.fields[field.Name]
		if !modelled {
			q.server.reportProblem("the GitHub stand-in does not model " + n.typeName + "." + field.Name)
			value = graphError{Message: "Field '" + field.Name + "' doesn't exist on type '" + n.typeName + "'"}
		}
		out[field.Alias] = q.completeValue(value, field, q.typeOf(n, field), append(path, field.Alias))
	}
	return out
}

// completeValue turns a field's value into JSON. want is the field's type in the schema, or nil without the
// schema.
func (q *query) completeValue(value any, field *ast.Field, want *ast.Type, path []any) any {
	switch v := value.(type) {
	case resolver:
		return q.completeValue(v(q.arguments(field.Arguments)), field, want, path)
	case entity:
		if reflect.ValueOf(v).IsNil() {
			return q.completeValue(nil, field, want, path)
		}
		return q.completeValue(v.node(q), field, want, path)
	case graphError:
		q.addError(v, path)
		value = nil
	}

	q.checkResult(value, want, path)
	if n, isNode := value.(node); isNode {
		return q.resolveObject(n, field.SelectionSet, path)
	}

	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return value
	}
	if want != nil {
		want = want.Elem
	}

	out := make([]any, list.Len())
	for i := range out {
		out[i] = q.completeValue(list.Index(i).Interface(), field, want, append(path, i))
	}
	return out
}
