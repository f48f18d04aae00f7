package ghtest

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

const schemaVariable = "GH_MONITOR_TEST_GRAPHQL"

// loadSchema returns nil when no schema is named.
var loadSchema = sync.OnceValues(func() (*ast.Schema, error) {
	path := os.Getenv(schemaVariable)
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	document, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: path, Input: string(text)})
	if err != nil {
		return nil, err
	}
	// GitHub deprecates fields that their interfaces do not, which the loader refuses.
	for _, definition := range document.Definitions {
		for _, field := range definition.Fields {
			field.Directives = nil
		}
	}
	return validator.ValidateSchemaDocument(document)
})

// checkQuery refuses what GitHub's schema refuses.
func (q *query) checkQuery(operation *ast.OperationDefinition, variables map[string]any) {
	var err error
	if q.schema, err = loadSchema(); err != nil {
		q.server.reportProblem("cannot load " + schemaVariable + ": " + err.Error())
	}
	if q.schema == nil {
		return
	}
	for _, err := range validator.ValidateWithRules(q.schema, q.document, nil) {
		q.addError(graphError{Message: err.Message}, nil)
	}
	if q.errors == nil {
		if _, err := validator.VariableValues(q.schema, operation, variables); err != nil {
			q.addError(graphError{Message: err.Error()}, nil)
		}
	}
}

func (q *query) schemaAllows(n node, typeName string) bool {
	return n.typeName == typeName || slices.ContainsFunc(q.schema.PossibleTypes[typeName], func(d *ast.Definition) bool { return d.Name == n.typeName })
}

// fragmentApplies reports whether a fragment applies, and holds the table that
// decides it to the schema.
func (q *query) fragmentApplies(n node, condition string) bool {
	applies := n.matchesType(condition)
	if q.schema != nil && condition != "" && applies != q.schemaAllows(n, condition) {
		q.server.reportProblem("abstractTypes is wrong on whether " + n.typeName + " is a " + condition)
	}
	return applies
}

func (q *query) typeOf(n node, field *ast.Field) *ast.Type {
	if q.schema == nil || q.schema.Types[n.typeName] == nil {
		return nil
	}
	if definition := q.schema.Types[n.typeName].Fields.ForName(field.Name); definition != nil {
		return definition.Type
	}
	return nil
}

// checkResult holds a value to the type that the schema gives its field.
func (q *query) checkResult(value any, want *ast.Type, path []any) {
	if want != nil && !q.conforms(value, want) {
		q.server.reportProblem(fmt.Sprintf("%v is no %s: %.80s", path, want, fmt.Sprint(value)))
	}
}

func (q *query) conforms(value any, want *ast.Type) bool {
	if value == nil {
		return !want.NonNull
	}
	if want.Elem != nil {
		return reflect.TypeOf(value).Kind() == reflect.Slice
	}
	definition := q.schema.Types[want.NamedType]
	switch v := value.(type) {
	case node:
		return q.schemaAllows(v, want.NamedType)
	case bool:
		return want.NamedType == "Boolean"
	case int, int64:
		return want.NamedType == "Int"
	case string:
		return definition.EnumValues.ForName(v) != nil || definition.Kind == ast.Scalar && want.NamedType != "Int" && want.NamedType != "Boolean"
	}
	return false
}

// probedFields are what gh looks for, by introspection, before it builds a query.
var probedFields = map[string]string{
	"PullRequest":                        "isInMergeQueue",
	"WorkflowRun":                        "event",
	"StatusCheckRollupContextConnection": "checkRunCount",
	"Issue":                              "stateReason",
}

func introspect(a args) any {
	return node{"__Type", object{"name": a.text("name"), "fields": mapSlice(strings.Fields(probedFields[a.text("name")]), func(name string) node {
		return node{"__Field", object{"name": name}}
	})}}
}
