// Package bus holds the rules for messages between agents. It decides whose comments are trusted, which
// of them become events for an agent, and what state each request is in. The package does no I/O.
//
// An item is an issue or a pull request. A comment on one takes this path:
//
//  1. Self.Screen parses it and checks its author against the Roster, which gives a ParsedComment.
//  2. Self.WithPeople turns the comments of opted-in people into messages, and Self.Relevant drops
//     what does not concern the agent.
//  3. Self.Vouch checks who has edited it.
//  4. Self.Route returns the Message to store and the Notice to deliver.
//
// The stored messages of one item make up a Thread, from which the state of each request is derived.
package bus
