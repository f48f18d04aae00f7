package ghtest

import (
	"encoding/base64"
	"strconv"
)

// objectID holds an object's REST id and its GraphQL id.
type objectID struct {
	id     int64
	nodeID string
}

// nodeEntry is the object that a GraphQL id names, with the repository that decides who may see it.
type nodeEntry struct {
	repo   *repo
	entity entity
}

// newID returns the next id for a kind of object. If e is not nil, GraphQL can then find it by that id. Ids
// exceed 32 bits, and every kind counts from the same start, so a conversation comment and an inline comment
// can have the same REST id.
func (s *Server) newID(kind string, r *repo, e entity) objectID {
	s.idCounts[kind]++
	id := 5_000_000_000 + s.idCounts[kind]
	nodeID := kind + "_kw" + base64.RawURLEncoding.EncodeToString([]byte(strconv.FormatInt(id, 36)))
	if e != nil {
		s.nodes[nodeID] = nodeEntry{repo: r, entity: e}
	}
	return objectID{id: id, nodeID: nodeID}
}

// String returns the REST id in decimal.
func (i objectID) String() string { return strconv.FormatInt(i.id, 10) }

// serial returns the REST id. It lets cursorKey recognise any stored object.
func (i objectID) serial() int64 { return i.id }

// idFields returns the GraphQL fields that hold an object's ids.
func (i objectID) idFields() object {
	return object{"id": i.nodeID, "databaseId": i.id, "fullDatabaseId": i.String()}
}
