package bus

import "testing"

func TestTheRouterAndTheThreadAgreeOnTwins(t *testing.T) {
	first := request(1, lead, me).keyed()
	for _, c := range []struct {
		name          string
		first, second fixture
		twins         bool
	}{
		{"the same send", first, request(2, lead, me).keyed(), true},
		{"another text", first, request(2, lead, me).keyed().saying("More."), false},
		{"another sender", first, request(2, other, me).keyed(), false},
		{"the same text without a key", request(1, lead, me), request(2, lead, me), false},
	} {
		want := []int64{1, 2}
		if c.twins {
			want = []int64{1}
		}

		_, notices := route(Thread{}, ReadContext{}, c.first.fresh(), c.second.fresh())
		var routed []int64
		for _, n := range notices {
			routed = append(routed, n.Comment)
		}
		equal(t, c.name+": delivered", routed, want)
		equal(t, c.name+": owed", idsOf(threadOf(c.first, c.second).Owed(me)), want)
	}
}

func TestATwinInALaterReadIsRememberedButNotDelivered(t *testing.T) {
	first := status(1, lead, me).keyed()
	notes, notices := route(threadOf(first), ReadContext{}, status(2, lead, me).keyed().fresh())

	equal(t, "notices", notices, nil)
	if len(notes) != 1 || notes[0].Twin != first.stored().Key() {
		t.Errorf("want one twin of the first comment, got %+v", notes)
	}
}

func TestAMessageIsNotItsOwnTwin(t *testing.T) {
	ask := request(1, lead, me).keyed()
	readAsContext := NewThread(ask.stored())

	_, notices := route(readAsContext, ReadContext{}, ask.fresh())
	equal(t, "notices", notices, delivered(1, "message.request"))
}

func TestAnAnswerToATwinCountsForTheOriginal(t *testing.T) {
	first, twin := request(1, lead, me).keyed(), request(2, lead, me).keyed()
	thread := threadOf(first, twin, twin.reply(3, me))

	equal(t, "twins", idsOf(thread.Twins), []int64{2})
	equal(t, "standing", thread.Standing(first.stored(), me), Answered)
}

func TestTheRoutedTwinStaysTheOriginal(t *testing.T) {
	earlier, later := request(1, lead, me).keyed().stored(), request(2, lead, me).keyed().stored()
	later.Routed = true
	thread := NewThread(earlier, later)

	equal(t, "requests", idsOf(thread.Requests()), []int64{2})
	equal(t, "twins", idsOf(thread.Twins), []int64{1})
}

func TestARecordedTwinStaysOneAfterAnEdit(t *testing.T) {
	first := request(1, lead, me).keyed().stored()
	edited := request(2, lead, me).keyed().saying("New text.").stored()
	edited.Twin = first.Key()

	equal(t, "requests", idsOf(NewThread(first, edited).Requests()), []int64{1})
}
