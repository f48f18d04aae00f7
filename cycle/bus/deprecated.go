package bus

// Sighting is the former name of ParsedComment.
//
// Deprecated: Use ParsedComment.
type Sighting = ParsedComment

// Occasion is the former name of ReadContext.
//
// Deprecated: Use ReadContext.
type Occasion = ReadContext

// Past is the former name of ArchivedEvent.
//
// Deprecated: Use ArchivedEvent.
type Past = ArchivedEvent
