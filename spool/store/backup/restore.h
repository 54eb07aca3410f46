/*
 * Puts a spool in its place, all or nothing. It is built beside the target and renamed. Where the
 * target cannot be renamed over (a mount point, or a folder that root prepared for the service
 * account), it is built inside and moved up, with the file that makes it a spool last.
 *
 * Call restore_begin, restore_unpack, restore_publish and restore_close, in that order. The
 * structure owns its paths and the staging folder, and borrows the owner.
 */
#ifndef WEIR_SPOOL_STORE_BACKUP_RESTORE_H
#define WEIR_SPOOL_STORE_BACKUP_RESTORE_H

#include "spool/store/backup/backup.h"

struct restore {
    struct pool pool;
    const char *target;  /* absolute */
    const char *staging; /* NULL once nothing is left to clear away */
    const char *aside;   /* where what was at the target goes; NULL if nothing was */
    bool is_squashed;    /* root has no rights there, so it works as the owner throughout */
    bool inside;
    int lock; /* on the target, if the work is done inside it */
    const struct identity *owner;
};

/* Makes the staging folder. Finish with restore_close, after a failure too. */
int restore_begin(struct restore *restore, const char *target, const struct identity *owner,
                  bool force, struct error *err);
/*
 * Makes the rest of the backup a spool of this host in the staging folder, and acts as its owner.
 */
int restore_unpack(struct restore *restore, struct backup_reader *reader, struct error *err);
/* Syncs the spool and gives it its name. */
int restore_publish(struct restore *restore, bool shared, struct error *err);
void restore_close(struct restore *restore);

#endif
