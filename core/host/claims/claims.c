#include "core/host/claims/claims.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/host/agent/kept.h"
#include "core/host/claims/host_root.h"
#include "core/host/claims/reserve.h"
#include "core/host/claims/sample.h"
#include "core/host/confine/confine.h"
#include "core/host/srun/step_book.h"
#include "core/host/staging/endpoint.h"

enum { REFRESH_MS = 5 * SECOND_MS };

static const char *const file_kinds[] = {
    "script", "hosts",  AFFINITY_FILE, CGROUPS_FILE,  "hydra",     "openmpi",
    "plan",   "job_ad", "machine_ad",  ENDPOINT_LOCK, SAMPLE_FILE, STEPS_FILE,
};

int claims_open(struct claims *claims, const struct hello *hello, struct error *err)
{
    *claims = (struct claims){ .dir = -1, .lock = -1 };
    if (!hello->spool || !hello->host || !text_is_name(hello->spool) || !text_is_name(hello->host))
        return error_set(err, "the pass named no spool or host");
    if (kept_check(hello, err) < 0)
        return -1;

    claims->spool = pool_text(&claims->pool, hello->spool);
    claims->host_dir = pool_text(&claims->pool, host_root_base(hello->host_dir));
    claims->name = pool_printf(&claims->pool, "%s.%s", hello->spool, hello->host);
    return claims_recover(claims, err);
}

void claims_close(struct claims *claims)
{
    file_close(&claims->dir);
    file_close(&claims->lock);
    pool_free(&claims->pool);
}

int claims_lock(const struct claims *claims, struct error *err)
{
    return flock(claims->lock, LOCK_EX) < 0 ? error_sys(err, "cannot lock %s", claims->path) : 0;
}

void claims_unlock(const struct claims *claims)
{
    (void)flock(claims->lock, LOCK_UN);
}

struct claim_path claim_path(const char *folder, struct run_key key)
{
    struct claim_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, run_key_name(key).text);
    return path;
}

static void note_order(struct run_claim *claim, const struct order *order, struct pool *pool)
{
    claim->has_order = true;
    claim->order = *order;
    claim->heard = (int32_t)max64(claim->heard, order->serial);

    const struct queued_signal signal = { .serial = order->serial, .number = order->signal };
    if (order->signal && !order->end)
        pool_push(pool, &claim->signals, signal);
}

/* A line that is damaged was cut short by a full disk or a crash, and says nothing. */
static void read_records(struct run_claim *claim, struct record_cursor cursor, struct pool *pool)
{
    struct error ignored;
    struct record record;
    for (int found = 0; (found = record_next(&cursor, &record, &ignored));) {
        struct message message;
        if (found < 0 || message_read(&message, &record, pool, &ignored) < 0)
            continue;
        if (message.type == MESSAGE_RUNNING) {
            claim->has_running = true;
            claim->running = message.as.running;
        } else if (message.type == MESSAGE_ORDER) {
            note_order(claim, &message.as.order, pool);
        } else if (message.type == MESSAGE_NOTICE) {
            claim->notice = message.as.notice;
            claim->verdict = (struct transfer_chunk){ 0 };
        } else if (message.type == MESSAGE_TRANSFER_CHUNK) {
            claim->verdict = message.as.chunk;
        } else if (message.type == MESSAGE_RESULT && message.as.result.is_early) {
            claim->has_outcome = true;
            claim->outcome = message.as.result;
            claim->outcome.is_early = false;
        } else if (message.type == MESSAGE_RESULT) {
            claim->has_result = true;
            claim->result = message.as.result;
        }
    }
}

/* Adds what `text` says to the claim, and empties it. */
static void take_records(struct run_claim *claim, struct buf *text, struct pool *pool)
{
    size_t length = text->length;
    char *kept = pool_take(pool, text);
    read_records(claim, (struct record_cursor){ .at = kept, .end = kept + length }, pool);
}

static int read_file(int fd, const char *name, struct run_claim *claim, struct pool *pool,
                     struct error *err)
{
    struct buf text = { 0 };
    int result = file_read_fd(fd, name, MAX_RECORD_BYTES, &text, err);
    take_records(claim, &text, pool);
    return result;
}

/* Only the reserve shows that a claim which has been put back has a supervisor. */
static int read_reserve(int reserve, struct run_claim *claim, struct pool *pool, struct error *err)
{
    struct buf text = { 0 };
    int result = reserve_read(reserve, &text, err);
    take_records(claim, &text, pool);
    claim->supervised = true;
    return result;
}

int claim_read(const struct claims *claims, const char *folder, struct run_key key,
               struct run_claim *claim, struct pool *pool, struct error *err)
{
    *claim = (struct run_claim){ 0 };
    const struct claim_path path = claim_path(folder, key);
    int fd = file_open(claims->dir, path.text, O_RDONLY, 0, err);
    if (fd < 0)
        return err->code == ENOENT ? 0 : -1;

    claim->exists = true;
    /* Before the read: a supervisor writes its result, and only then lets go. */
    claim->supervised = flock(fd, LOCK_SH | LOCK_NB) < 0;
    if (!claim->supervised)
        (void)flock(fd, LOCK_UN);
    int result = read_file(fd, path.text, claim, pool, err);

    /* A supervisor that has no reserve any more may have written its result since the read. */
    if (!result && claim->has_running && !claim->has_result) {
        int reserve = reserve_open(claims, key, claim->running.pid);
        result = reserve < 0 ? read_file(fd, path.text, claim, pool, err)
                             : read_reserve(reserve, claim, pool, err);
        file_close(&reserve);
    }
    file_close(&fd);
    return result;
}

void claim_read_held(int64_t pid, struct run_claim *claim, struct pool *pool)
{
    struct error ignored;
    int reserve = reserve_open_any(pid);
    int fd = reserve < 0 ? -1 : reserve_open_claim(pid);
    *claim = (struct run_claim){ .exists = fd >= 0 };

    if (fd >= 0 && (read_file(fd, "a claim", claim, pool, &ignored) < 0 ||
                    read_reserve(reserve, claim, pool, &ignored) < 0))
        *claim = (struct run_claim){ 0 };
    file_close(&fd);
    file_close(&reserve);
}

int claim_take_over(const struct claims *claims, struct run_key key, struct error *err)
{
    const struct claim_path path = claim_path(CLAIMS_LIVE, key);
    int fd = file_open(claims->dir, path.text, O_RDWR | O_APPEND, 0, err);
    if (fd >= 0 && flock(fd, LOCK_EX) < 0) {
        error_sys(err, "cannot lock %s", path.text);
        file_close(&fd);
    }
    return fd;
}

static int link_claim(const struct claims *claims, struct run_key key, const char *from,
                      const char *to)
{
    return linkat(claims->dir, claim_path(from, key).text, claims->dir, claim_path(to, key).text,
                  0);
}

int claim_create(const struct claims *claims, struct run_key key, struct error *err)
{
    const struct claim_path path = claim_path(CLAIMS_LIVE, key);
    int fd = file_open(claims->dir, path.text, O_RDWR | O_APPEND | O_CREAT | O_EXCL,
                       CLAIMS_RECORD_MODE, err);
    if (fd < 0)
        return -1;
    if (flock(fd, LOCK_EX) < 0) {
        error_sys(err, "cannot lock %s", path.text);
        file_close(&fd);
        return -1;
    }

    (void)link_claim(claims, key, CLAIMS_LIVE, CLAIMS_TWINS); /* its supervisor tries again */
    return fd;
}

int claim_write(int fd, const struct message *message, struct error *err)
{
    /* The first newline ends any line that a full disk cut short. */
    struct buf line = { 0 };
    buf_add_char(&line, '\n');
    message_write(&line, message);
    int result = file_write_all(fd, line.data, line.length);
    buf_free(&line);
    return result < 0 ? error_sys(err, "cannot write the job's record on the host") : 0;
}

static int append_to_file(const struct claims *claims, const struct message *message,
                          struct error *err)
{
    const int creation = message->type == MESSAGE_RESULT ? O_CREAT : 0;
    int fd = file_open(claims->dir, claim_path(CLAIMS_LIVE, message->key).text,
                       O_WRONLY | O_APPEND | creation, CLAIMS_RECORD_MODE, err);
    if (fd < 0)
        return -1;
    int result = claim_write(fd, message, err);
    file_close(&fd);
    return result;
}

int claim_append(const struct claims *claims, const struct run_claim *claim,
                 const struct message *message, struct error *err)
{
    int reserve = claim->supervised ? reserve_open(claims, message->key, claim->running.pid) : -1;
    int result =
        reserve >= 0 && reserve_has_records(reserve) ? -1 : append_to_file(claims, message, err);
    if (result < 0 && reserve >= 0)
        result = claim_write(reserve, message, err);
    file_close(&reserve);
    return result;
}

/* It appears whole, and not at all if another has been quicker. */
static int copy_claim(const struct claims *claims, struct run_key key, int source,
                      struct error *err)
{
    struct pool pool = { 0 };
    struct buf text = { 0 };
    struct stat info;
    const struct claim_path live = claim_path(CLAIMS_LIVE, key);
    const char *draft = pool_printf(&pool, "draft.%d", getpid());
    (void)unlinkat(claims->dir, draft, 0);

    int result = 0;
    if (fstat(source, &info) < 0 || file_read_at(source, 0, (size_t)info.st_size, &text) < 0)
        result = error_sys(err, "cannot read what was %s", live.text);
    if (!result)
        result = file_create(claims->dir, draft, &text, CLAIMS_RECORD_MODE, UNSYNCED, err);
    if (!result && linkat(claims->dir, draft, claims->dir, live.text, 0) < 0 && errno != EEXIST)
        result = error_sys(err, "cannot put %s back", live.text);

    (void)unlinkat(claims->dir, draft, 0);
    buf_free(&text);
    pool_free(&pool);
    return result;
}

int claim_restore(const struct claims *claims, struct run_key key, int source, struct error *err)
{
    if (faccessat(claims->dir, claim_path(CLAIMS_LIVE, key).text, F_OK, 0) < 0 &&
        link_claim(claims, key, CLAIMS_TWINS, CLAIMS_LIVE) < 0 &&
        copy_claim(claims, key, source, err) < 0)
        return -1;
    (void)link_claim(claims, key, CLAIMS_LIVE, CLAIMS_TWINS);
    return 0;
}

void claims_restore_from_twins(const struct claims *claims)
{
    struct pool pool = { 0 };
    struct words names = { 0 };
    (void)file_list(claims->dir, CLAIMS_TWINS, &names, &pool, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++) {
        struct run_key key;
        if (run_key_parse(&key, names.items[i]))
            (void)link_claim(claims, key, CLAIMS_TWINS, CLAIMS_LIVE);
    }
    pool_free(&pool);
}

/* A rename leaves both names if they are of one file, as they are once a twin has been restored. */
void claim_retire(const struct claims *claims, struct run_key key, bool keep_tombstone)
{
    const struct claim_path live = claim_path(CLAIMS_LIVE, key);
    (void)unlinkat(claims->dir, claim_path(CLAIMS_TWINS, key).text, 0);
    if (!keep_tombstone ||
        renameat(claims->dir, live.text, claims->dir, claim_path(CLAIMS_PAST, key).text) == 0)
        (void)unlinkat(claims->dir, live.text, 0);
}

const char *claim_file(const struct claims *claims, struct run_key key, const char *kind,
                       struct pool *pool)
{
    const char *folder = text_equal(kind, "script") ? claims_programs(claims) : claims->path;
    return pool_printf(pool, "%s/" CLAIMS_FILES "/%s.%s", folder, run_key_name(key).text, kind);
}

void claim_remove_files(const struct claims *claims, struct run_key key)
{
    struct pool pool = { 0 };
    cgroups_remove(claim_file(claims, key, CGROUPS_FILE, &pool));
    for (size_t i = 0; i < COUNT_OF(file_kinds); i++)
        if (strcmp(file_kinds[i], CGROUPS_FILE) != 0)
            (void)unlink(claim_file(claims, key, file_kinds[i], &pool));
    pool_free(&pool);
}

bool claims_refresh_is_due(int64_t *next)
{
    if (clock_ms() < *next)
        return false;
    *next = clock_ms() + REFRESH_MS;
    return true;
}

static void touch(const struct claims *claims, const char *path)
{
    (void)utimensat(claims->dir, path, NULL, AT_SYMLINK_NOFOLLOW);
}

void claims_keep_fresh(const struct claims *claims)
{
    static const char *const names[] = {
        ".", "lock", CLAIMS_LIVE, CLAIMS_PAST, CLAIMS_TWINS, CLAIMS_WITNESS, CLAIMS_FILES,
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        touch(claims, names[i]);
}

void claim_keep_fresh(const struct claims *claims, struct run_key key)
{
    struct pool pool = { 0 };
    for (size_t i = 0; i < COUNT_OF(file_kinds); i++)
        touch(claims, claim_file(claims, key, file_kinds[i], &pool));
    pool_free(&pool);
    touch(claims, claim_path(CLAIMS_LIVE, key).text);
    claims_keep_fresh(claims);
}

/* A link's target is replaced in one step, and takes no block on a disk that may be full. */
int claims_renew_lease(const struct claims *claims, int64_t heard, struct error *err)
{
    if (heard <= claims_lease(claims))
        return 0; /* held up on a link that has since been replaced */
    (void)unlinkat(claims->dir, "lease.new", 0);
    if (symlinkat(label_number(heard).text, claims->dir, "lease.new") < 0 ||
        renameat(claims->dir, "lease.new", claims->dir, "lease") < 0)
        return error_sys(err, "cannot write the lease in %s", claims->path);
    return 0;
}

int64_t claims_lease(const struct claims *claims)
{
    char text[24] = { 0 };
    int64_t heard = 0;
    if (readlinkat(claims->dir, "lease", text, sizeof text - 1) > 0)
        heard = strtoll(text, NULL, 10);
    return heard <= clock_ms() ? heard : 0; /* else it is from before a reboot */
}
