/*
 * The floor says which ids are used, so that a submitter can choose one with no lock. The pass
 * publishes it, synced, after it commits requests and before it removes their files.
 *
 * A floor is a plain value. Anybody may read it at any time, and only the holder of LOCK_COMMIT
 * writes it.
 */
#ifndef WEIR_SPOOL_STORE_INBOX_FLOOR_H
#define WEIR_SPOOL_STORE_INBOX_FLOOR_H

#include "spool/store/spool.h"

#define SPOOL_FLOOR "floor"

struct floor {
    int64_t id;           /* no job has this id, or a higher one, in the journal */
    int64_t control;      /* the same for the numbers of other requests */
    int64_t position;     /* the journal is synced at least this far */
    int64_t oldest_epoch; /* requests made before it are refused */
    int64_t oldest_id;    /* lower ids count as used */
};

int floor_read(const struct spool *spool, struct floor *floor, struct error *err);

/* A submitter reads it several times. Set `spool`, and -1 for `fd`; close it with file_close. */
struct floor_reader {
    const struct spool *spool;
    int fd;
};

/* The floor may be an earlier writer's, and so too low, if there has just been a takeover. */
int floor_read_again(struct floor_reader *reader, struct floor *floor, struct error *err);
/* The floor is at least as high as it was when this was called. */
int floor_read_for_certain(struct floor_reader *reader, struct floor *floor, struct error *err);

int floor_write(const struct spool *spool, const struct floor *floor, struct error *err);
/*
 * Writes it without the sync, which is enough while the requests below it are still in the inbox.
 */
int floor_announce(const struct spool *spool, const struct floor *floor, struct error *err);

#endif
