package bus

import (
	"cmp"
	"slices"

	"gh-monitor/cycle/agentmsg"
)

// Claims lists the claims on a request that still count, lowest comment id
// first. A holder who declines voids every claim made until then.
func (t Thread) Claims(request Message) []Message {
	if request.To != agentmsg.Any {
		return nil
	}

	claims := filter(t.replies[request.Key()], func(m Message) bool {
		return m.isStatus(agentmsg.Claim) && request.For(m.From)
	})
	slices.SortFunc(claims, func(a, b Message) int { return cmp.Compare(a.ID, b.ID) })

	for _, response := range t.responses(request) {
		if len(claims) == 0 {
			break
		}
		winner := claims[0]
		fromWinner := response.From == winner.From && comparePosted(response, winner) > 0
		if fromWinner && response.Role == agentmsg.Decline {
			claims = filter(claims, func(claim Message) bool { return comparePosted(claim, response) >= 0 })
		}
	}
	return claims
}

// Winner finds the claim that holds a request.
func (t Thread) Winner(request Message) (Message, bool) {
	if claims := t.Claims(request); len(claims) > 0 {
		return claims[0], true
	}
	return Message{}, false
}
