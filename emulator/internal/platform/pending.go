package platform

import (
	"slices"
	"time"

	"steady.local/steady/emulator/journal"
)

// task is work that a write has started, such as a rollout.
type task struct {
	started, due time.Time
	finish       func()
	// entry is the write's, so that a failure of the work can be recorded there.
	entry *journal.Entry
}

// Schedule has a function called when the time of an operation has passed.
func (w *World) Schedule(id string, finish func()) {
	w.pending[id] = task{w.Now(), time.Now().Add(w.Weather.OperationTime), finish, w.current}
}

// Resume schedules work that a restart cut short. It is due at once.
func (w *World) Resume(id string, started time.Time, finish func()) {
	w.pending[id] = task{started: started, finish: finish}
}

// Finish does scheduled work now, if it is still pending.
func (w *World) Finish(id string) {
	if work, ok := w.pending[id]; ok {
		delete(w.pending, id)
		outer := w.current
		w.current = work.entry
		work.finish()
		w.current = outer
	}
}

// Advance finishes the work that is due, oldest first. Nothing runs in the background, so it precedes every request.
func (w *World) Advance() {
	var due []string
	for id, work := range w.pending {
		if !work.due.After(time.Now()) {
			due = append(due, id)
		}
	}
	slices.SortFunc(due, func(a, b string) int { return w.pending[a].started.Compare(w.pending[b].started) })
	for _, id := range due {
		w.Finish(id)
	}
}

// longestWait is how long a wait method holds a request before it returns the operation unfinished.
const longestWait = 10 * time.Second

// Wait holds a request until scheduled work is done, or a timeout such as "3s" has passed.
func (w *World) Wait(r *Request, id, timeout string) {
	work, pending := w.pending[id]
	if !pending {
		return
	}
	wait := min(time.Until(work.due), longestWait)
	if limit, err := time.ParseDuration(timeout); err == nil {
		wait = min(wait, limit)
	}
	entry := w.current
	w.current = nil
	r.Sleep(wait)
	w.current = entry
	w.Advance()
}

// Pending reports whether scheduled work is still to be done.
func (w *World) Pending(id string) bool {
	_, pending := w.pending[id]
	return pending
}
