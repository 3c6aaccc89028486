#include "traces/regenerate/news.h"

#include "sim/snapshot.h"

/* Every thread may end, and every thread try a system call a few times, between two instructions.
 */
enum { MOST_NEWS = 16 * MACHINE_MAX_LIVE_THREADS };

void newsdesk_clear(struct newsdesk *desk)
{
    map_clear_and_free(&desk->threads);
    ARRAY_CLEAR(desk->news);
}

void newsdesk_add_arrival(struct newsdesk *desk, struct landing at)
{
    if (desk->news.count < MOST_NEWS)
        ARRAY_PUSH(desk->news, (struct news){NEWS_ARRIVAL, .at = at, .thread = desk->running,
                                             .privilege = *desk->privilege});
}

static bool is_same(const struct thread *a, const struct thread *b)
{
    return a->id == b->id && a->process == b->process && a->ended == b->ended &&
           !strcmp(a->name, b->name);
}

/* Each stretch describes its threads afresh, which is no news. */
static bool read_thread(struct newsdesk *desk, struct reader *in)
{
    struct thread thread = {.number = (unsigned)reader_below(in, UINT32_MAX)};
    snapshot_take_thread(in, &thread);
    struct thread *known = map_get(&desk->threads, thread.number, 0);
    if (known && known->space != thread.space)
        return false;
    if (!known || !is_same(known, &thread))
        ARRAY_PUSH(desk->news, (struct news){NEWS_THREAD, .thread = thread});
    if (known && thread.number == desk->running.number) {
        thread.processor = desk->running.processor;
        desk->running = thread;
    }
    free(known);
    map_put(&desk->threads, thread.number, 0,
            thread.ended ? NULL : alloc_copy(&thread, sizeof thread));
    return desk->threads.count <= MACHINE_MAX_LIVE_THREADS;
}

static bool was_just_described(const struct newsdesk *desk, const struct thread *thread)
{
    size_t count = desk->news.count;
    return count && desk->news.items[count - 1].kind == NEWS_THREAD &&
           desk->news.items[count - 1].thread.number == thread->number;
}

static bool read_switch_or_start(struct newsdesk *desk, enum mark_kind kind, struct reader *in)
{
    const struct thread *known = map_get(&desk->threads, reader_number(in), 0);
    if (!known)
        return false;
    struct news news = {kind == MARK_START ? NEWS_START : NEWS_SWITCH, .thread = *known};
    if (kind == MARK_START) {
        news.how = (unsigned)reader_below(in, THREAD_STARTS);
        /* Its description is no news of its own. */
        desk->news.count -= was_just_described(desk, known);
        ARRAY_PUSH(desk->news, news);
        return true;
    }
    news.thread.processor = (unsigned)reader_below(in, MACHINE_MAX_PROCESSORS);
    if (known->number != desk->running.number || news.thread.processor != desk->running.processor)
        ARRAY_PUSH(desk->news, news);
    desk->running = news.thread;
    return true;
}

static bool read_diversion(struct newsdesk *desk, struct reader *in)
{
    struct news news = {NEWS_DIVERSION, .thread = desk->running, .privilege = *desk->privilege};
    news.how = (unsigned)reader_below(in, DIVERSIONS);
    news.from = reader_number(in);
    news.at.pc = reader_number(in);
    news.at.sp = reader_number(in);
    ARRAY_PUSH(desk->news, news);
    return true;
}

bool newsdesk_read(struct newsdesk *desk, enum mark_kind kind, struct reader *in)
{
    bool good = kind == MARK_THREAD      ? read_thread(desk, in)
                : kind == MARK_DIVERSION ? read_diversion(desk, in)
                                         : read_switch_or_start(desk, kind, in);
    return good && !in->failed && desk->news.count < MOST_NEWS;
}
