/*
 * The inbox: one file for each request. A submission is named by its id, and any other request, a
 * control, by "c" and a number of its own series.
 *
 * (1) A name is linked only to a complete file. Both are synced before anyone hears of it, so a
 *     power failure can cut short only a request that is unacknowledged, or in the journal.
 * (2) The pass publishes the floor before it removes a file. So a name that is free, and not below
 *     the floor, has never been used.
 * (3) A number is found free, and the floor then found unchanged, before it is taken. So it is
 *     higher than that of any request acknowledged before.
 * (4) A submitter that fails leaves its name linked. The pass may have read the file already, and
 *     the next submitter would be given the same id.
 * (5) In a shared spool, a user may delete a request that the pass has read. A submitter that then
 *     gets the same name learns so from claimed.h, and does not acknowledge it.
 *
 * A submitter calls inbox_link and then inbox_secure, or inbox_drop for both. A reader makes a
 * listing, calls inbox_read for its entries, and frees the listing. A request's texts lie in the
 * reader's pool.
 */
#ifndef WEIR_SPOOL_STORE_INBOX_INBOX_H
#define WEIR_SPOOL_STORE_INBOX_INBOX_H

#include "core/codec/record.h"
#include "core/model/cluster/request.h"
#include "spool/store/inbox/floor.h"

/*
 * The pass refuses numbers further above the floor than this and the inbox's length together. Other
 * users may shorten a shared inbox, so there a submitter goes only half as far.
 */
enum { INBOX_REACH = 100000 };

/* Queues a request durably, filling in its identity. A submission's number is its id. */
int inbox_drop(const struct spool *spool, struct request *request, int64_t *number,
               struct error *err);
/*
 * Its two halves. After the first a pass can see it, and after the second it may be acknowledged.
 */
int inbox_link(const struct spool *spool, struct request *request, int64_t *number,
               struct error *err);
int inbox_secure(const struct spool *spool, const struct request *request, int64_t number,
                 struct error *err);
/* Call it before acknowledging a request that was found by its key: its maker may have died. */
int inbox_sync(const struct spool *spool, struct error *err);

struct inbox_entry {
    const char *name;
    bool control;
    int64_t number; /* 0 if the name is not one that weir makes */
    int64_t before; /* a control comes before the submission with this id */
    bool settled;   /* all that was acknowledged before it is listed too */
};

struct inbox_listing {
    struct pool pool;
    VEC(struct inbox_entry) entries; /* in the order in which they apply */
};

/* Every entry but the hidden ones. A listing must be zeroed first. */
int inbox_list(const struct spool *spool, struct inbox_listing *listing, struct error *err);
/* Lists only the controls and these submissions (the keys of `ids`), however long the inbox is. */
int inbox_list_some(const struct spool *spool, const struct idmap *ids,
                    struct inbox_listing *listing, struct error *err);
void inbox_listing_free(struct inbox_listing *listing);
bool inbox_has_entries(const struct spool *spool);

enum inbox_verdict {
    INBOX_FAILED = -1, /* the system failed, and the file may be good */
    INBOX_GONE,
    INBOX_REFUSED,   /* it is no request, or not one that we may read; the error says why */
    INBOX_CUT_SHORT, /* refused too, but a power failure may leave it */
    INBOX_READ,
};

/* `*owner` is set whenever the file could be examined. The request's texts live in `pool`. */
enum inbox_verdict inbox_read(const struct spool *spool, const struct inbox_entry *entry,
                              struct request *request, int64_t *owner, struct pool *pool,
                              struct error *err);
/* Returns who made a request whose file has this owner. */
int64_t inbox_maker(const struct spool *spool, const struct request *request, int64_t owner);
void request_encode(const struct request *request, struct buf *text);
/* Decodes the content of a request file in place. */
int request_decode(struct request *request, struct record_cursor text, struct pool *pool,
                   struct error *err);

/* Whether the name is there, and is a file of this uid's. */
bool inbox_is_owned_by(const struct spool *spool, const char *name, int64_t owner);
/* Call term_finish_removing after the last. */
int inbox_remove(const struct spool *spool, const char *name, struct error *err);
/* Removes the hidden files that killed submitters left a day ago. */
int inbox_sweep(const struct spool *spool, int64_t now, struct error *err);

#endif
