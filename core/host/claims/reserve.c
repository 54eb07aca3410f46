#include "core/host/claims/reserve.h"

#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"

#define NAME_PREFIX "weir-"

enum { LEASE_BYTES = sizeof(int64_t) };

struct short_text {
    char text[2 * sizeof(struct run_name)];
};

/* The root is left out, since it may get another name after a wipe. */
static struct short_text prefix_of(const struct claims *claims)
{
    struct short_text prefix;
    uint32_t sum = libdeflate_crc32(0, claims->host_dir, strlen(claims->host_dir));
    sum = libdeflate_crc32(sum, claims->name, strlen(claims->name));
    snprintf(prefix.text, sizeof prefix.text, NAME_PREFIX "%08" PRIx32 "-", sum);
    return prefix;
}

static struct short_text descriptor_path(int64_t pid, int fd)
{
    struct short_text path;
    snprintf(path.text, sizeof path.text, "/proc/%" PRId64 "/fd/%d", pid, fd);
    return path;
}

int reserve_create(const struct claims *claims, struct run_key key, struct error *err)
{
    struct pool pool = { 0 };
    const char *name = pool_printf(&pool, "%s%s", prefix_of(claims).text, run_key_name(key).text);
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, LEASE_BYTES) < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0) {
        error_sys(err, "cannot make a file in memory");
        file_close(&fd);
    }
    pool_free(&pool);
    return fd;
}

/* Whether it is a supervisor of this directory. Any user can give a file such a name. */
static bool find_key(const struct claims *claims, int64_t pid, struct run_key *key)
{
    const struct short_text path = descriptor_path(pid, SUPERVISOR_RESERVE_FD);
    struct short_text target = { 0 };
    if (readlink(path.text, target.text, sizeof target.text - 1) < 0)
        return false;

    target.text[strcspn(target.text, " ")] = '\0'; /* the kernel adds " (deleted)" */
    const char *name = text_after(target.text, "/memfd:");
    const char *rest = name ? text_after(name, prefix_of(claims).text) : NULL;
    struct stat info;
    return rest && run_key_parse(key, rest) && stat(path.text, &info) == 0 &&
           info.st_uid == geteuid();
}

/* Opens one of a supervisor's files, if it is a plain file of our own user. */
static int open_theirs(int64_t pid, int theirs, int flags)
{
    struct stat info;
    int fd = open(descriptor_path(pid, theirs).text, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode) || info.st_uid != geteuid()))
        file_close(&fd);
    return fd;
}

static int open_with(const struct claims *claims, struct run_key key, int64_t pid, int flags)
{
    struct run_key found;
    if (!find_key(claims, pid, &found) || !run_key_equal(found, key))
        return -1;
    return open_theirs(pid, SUPERVISOR_RESERVE_FD, flags);
}

int reserve_open(const struct claims *claims, struct run_key key, int64_t pid)
{
    return open_with(claims, key, pid, O_RDWR | O_APPEND);
}

int reserve_open_any(int64_t pid)
{
    struct short_text target = { 0 };
    const struct short_text path = descriptor_path(pid, SUPERVISOR_RESERVE_FD);
    if (readlink(path.text, target.text, sizeof target.text - 1) < 0 ||
        !text_after(target.text, "/memfd:" NAME_PREFIX))
        return -1;
    return open_theirs(pid, SUPERVISOR_RESERVE_FD, O_RDONLY);
}

int reserve_open_claim(int64_t pid)
{
    return open_theirs(pid, SUPERVISOR_CLAIM_FD, O_RDONLY);
}

bool reserve_has_records(int reserve)
{
    struct stat info;
    return fstat(reserve, &info) == 0 && info.st_size > LEASE_BYTES;
}

int reserve_read(int reserve, struct buf *records, struct error *err)
{
    if (lseek(reserve, LEASE_BYTES, SEEK_SET) < 0)
        return error_sys(err, "cannot read a supervisor's reserve");
    return file_read_fd(reserve, "a supervisor's reserve", MAX_RECORD_BYTES, records, err);
}

int64_t reserve_lease(int reserve)
{
    int64_t heard = 0;
    return pread(reserve, &heard, LEASE_BYTES, 0) == LEASE_BYTES ? heard : 0;
}

void reserve_renew_lease(const struct claims *claims, struct run_key key, int64_t pid,
                         int64_t heard)
{
    int reserve = open_with(claims, key, pid, O_RDWR);
    if (reserve >= 0 && heard > reserve_lease(reserve))
        (void)file_write_at(reserve, &heard, LEASE_BYTES, 0);
    file_close(&reserve);
}

static int restore_claim_of(const struct claims *claims, int64_t pid, struct error *err)
{
    struct run_key key;
    int theirs = find_key(claims, pid, &key) ? reserve_open_claim(pid) : -1;
    const int result = theirs < 0 ? 0 : claim_restore(claims, key, theirs, err);
    file_close(&theirs);
    return result;
}

int reserves_restore_claims(const struct claims *claims, struct error *err)
{
    struct pool pool = { 0 };
    struct words names = { 0 };
    int result = file_list(AT_FDCWD, "/proc", &names, &pool, err);
    for (size_t i = 0; !result && i < names.count; i++) {
        const int64_t pid = strtoll(names.items[i], NULL, 10);
        result = pid > 1 ? restore_claim_of(claims, pid, err) : 0;
    }
    pool_free(&pool);
    return result;
}
