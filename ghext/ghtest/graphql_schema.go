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

// loadSchema loads GitHub's GraphQL schema once. It returns nil if the environment names no schema file.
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

// checkQuery adds an error for each way in which the query breaks GitHub's schema, if that is available.
func (q *query) checkQuery(operation *ast.OperationDefinition, variables map[string]any) {
	var err error
	q.schema, err = loadSchema()
	if err != nil {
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

// schemaAllows reports whether the schema allows the node where that type is expected.
func (q *query) schemaAllows(n node, typeName string) bool {
	isNodeType := func(d *ast.Definition) bool { return d.Name == n.typeName }
	return n.typeName == typeName || slices.ContainsFunc(q.schema.PossibleTypes[typeName], isNodeType)
}

// fragmentApplies reports whether a fragment applies to the node. It reports a problem if abstractTypes and
// the schema disagree on that.
func (q *query) fragmentApplies(n node, condition string) bool {
	applies := n.matchesType(condition)
	if q.schema != nil && condition != "" && applies != q.schemaAllows(n, condition) {
		q.server.reportProblem("abstractTypes is wrong on whether " + n.typeName + " is a " + condition)
	}
	return applies
}

// typeOf returns the type that the schema gives a field, or nil if it is not known.
func (q *query) typeOf(n node, field *ast.Field) *ast.Type {
	if q.schema == nil || q.schema.Types[n.typeName] == nil {
		return nil
	}
	if definition := q.schema.Types[n.typeName].Fields.ForName(field.Name); definition != nil {
		return definition.Type
	}
	return nil
}

// checkResult reports a problem if a value does not have the type that the schema gives its field.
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
		isTextScalar := definition.Kind == ast.Scalar && want.NamedType != "Int" && want.NamedType != "Boolean"
		return isTextScalar || definition.EnumValues.ForName(v) != nil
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

// introspect answers a __type query, with only the fields that gh looks for.
func introspect(a args) any {
	typeName := a.text("name")
	fields := mapSlice(strings.Fields(probedFields[typeName]), func(name string) node {
		return newNode("__Field", object{"name": name})
	})
	return newNode("__Type", object{"name": typeName, "fields": fields})
}
