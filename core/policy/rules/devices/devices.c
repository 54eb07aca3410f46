#include "core/policy/rules/devices/devices.h"

#include "core/model/cluster/abilities.h"
#include "core/policy/rules/devices/cores.h"
#include "core/policy/rules/devices/gpu_choice.h"
#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/rule.h"

/* One share's grant, while it is charged to a host. */
struct grant_use {
    const struct grant *grant;
    const struct bucket *bucket; /* of its job */
    bool has_cores;              /* false while its job is preempted */
};

/* This rule's data on a host state. */
struct grant_uses {
    struct grant_use *items;
    size_t count, capacity;
};

static void charge_devices(const struct charge *charge)
{
    if (!charge->share->grant)
        return;

    struct host_state *host_state = charge->share->host_state;
    struct scheduler *scheduler = host_state->scheduler;
    struct grant_uses *uses =
        rule_data_make(scheduler, &host_state->rule_data, RULE_DEVICES, sizeof *uses);
    const struct grant_use use = { .grant = charge->share->grant,
                                   .bucket = charge->bucket,
                                   .has_cores = charge->holding == HOLDS_ALL };
    if (charge->sign > 0) {
        pool_push(&scheduler->pool, uses, use);
        return;
    }

    for (size_t i = 0; i < uses->count; i++) {
        const struct grant_use *other = &uses->items[i];
        if (other->grant == use.grant && other->has_cores == use.has_cores &&
            text_equal(other->bucket->shape->user, use.bucket->shape->user) &&
            other->bucket->gpu.with_others == use.bucket->gpu.with_others) {
            uses->items[i] = uses->items[--uses->count];
            return;
        }
    }
}

/* What is in use on a host. */
struct occupancy {
    struct bits cpus;
    gpu_set gpus;
    gpu_set exclusive_gpus; /* that the job which is being tried may not share */
    int32_t jobs[MAX_HOST_GPUS];
    int64_t gpu_memory[MAX_HOST_GPUS];
};

/* Adds a grant's cores, its GPUs, or both. */
static void occupy(struct occupancy *used, const struct grant *grant, bool cores, bool gpus)
{
    if (cores)
        bits_join(&used->cpus, &grant->cpus);
    if (!gpus)
        return;

    used->gpus |= grant->gpus;
    used->exclusive_gpus |= grant->shared ? 0 : grant->gpus;
    for (gpu_set rest = grant->gpus; rest; rest &= rest - 1) {
        used->jobs[__builtin_ctzll(rest)]++;
        used->gpu_memory[__builtin_ctzll(rest)] += grant->gpu_memory;
    }
}

/* Jobs of two users share a GPU only if both have said that they would. */
static void keep_from_stranger(struct occupancy *used, const struct grant *grant,
                               const struct bucket *holder, const struct bucket *asker)
{
    if (asker->scheduler->config->spool.shared &&
        !(holder->gpu.with_others && asker->gpu.with_others) &&
        !text_equal(holder->shape->user, asker->shape->user))
        used->exclusive_gpus |= grant->gpus;
}

/* Starts from what is charged to the host. */
static void occupy_as_now(struct occupancy *used, const struct bucket *asker,
                          const struct host_state *host_state)
{
    *used = (struct occupancy){ 0 };
    const struct grant_uses *uses = rule_data_get(host_state->rule_data, RULE_DEVICES);
    for (size_t i = 0; uses && i < uses->count; i++) {
        const struct grant_use *use = &uses->items[i];
        occupy(used, use->grant, use->has_cores, true);
        keep_from_stranger(used, use->grant, use->bucket, asker);
    }
}

/* Adds what is held for other jobs over the trial's time. Returns one such hold, or NULL. */
static const struct hold *occupy_as_held(struct occupancy *used, const struct trial *trial,
                                         const struct host_state *host_state)
{
    const struct holds holds = holds_on(host_state);
    const struct hold *first = NULL;
    for (size_t i = 0; !trial->bucket->shape->reservation && i < holds.count; i++) {
        const struct hold *hold = &holds.items[i];
        const enum binding binding = hold->grant ? hold_binding(trial, hold) : BINDS_NOTHING;
        if (!binding)
            continue;

        occupy(used, hold->grant, binding == BINDS_ALL, !job_is_active(hold->job));
        keep_from_stranger(used, hold->grant, job_bucket(hold->job), trial->bucket);
        first = first ? first : hold;
    }
    return first;
}

/* One part of a job's requirement, set against one host. */
struct device_match {
    const struct trial *trial;
    const struct host_state *host_state;
    const struct host_inside *inside;
    struct demand gpus;
    bool wants_gpus;
    struct core_request cores; /* with no affinity, unless the job is to be bound */
    struct gpu_offer offer;
};

/* Returns false if the part asks for no device that is chosen here. */
static bool begin_match(struct device_match *match, const struct trial *trial,
                        const struct host_state *host_state, const struct requirement_part *part,
                        bool first)
{
    const struct bucket *bucket = trial->bucket;
    /* A node's kubelet chooses its devices, so there GPUs are only counted. */
    if ((!part->affinity && !bucket->uses_gpus) || !host_abilities(host_state->host)->binds_devices)
        return false;

    *match = (struct device_match){
        .trial = trial,
        .host_state = host_state,
        .inside = host_state_inside(host_state),
        .gpus = demand_of(bucket, part, GPU_RESOURCE, first),
    };
    match->wants_gpus = demand_for(match->gpus, 1) > 0;
    match->cores =
        (struct core_request){ .layout = match->inside->layout, .affinity = part->affinity };
    return part->affinity || match->wants_gpus;
}

/* Works out which cores and GPUs are to be had, beside those that are `used`. */
static void make_offer(struct device_match *match, const struct occupancy *used)
{
    const struct gpu_request *request = &match->trial->bucket->gpu;
    const struct gpus *gpus = &match->inside->gpus;
    gpu_set taken = gpu_request_is_exclusive(request) ? used->gpus : used->exclusive_gpus;
    match->offer = (struct gpu_offer){ .gpus = gpus };
    if (match->cores.layout)
        match->cores.free = bits_without(&match->cores.layout->cpus, &used->cpus);

    for (size_t i = 0; match->wants_gpus && i < gpus->count; i++) {
        if (host_gpu_health(match->host_state->host, &gpus->items[i]) != GPU_OK)
            continue;

        match->offer.jobs[i] = used->jobs[i];
        match->offer.idle |= GPU_BIT(i) & ~used->gpus;
        if (gpu_request_accepts(request, &gpus->items[i]) &&
            (!request->memory || gpus->items[i].memory - used->gpu_memory[i] >= request->memory))
            match->offer.eligible |= GPU_BIT(i) & ~taken;
    }
}

/* A part of a GPU takes all of it. */
static struct gpu_wish wish_for(const struct device_match *match, int64_t slots)
{
    double wanted = demand_for(match->gpus, slots);
    return (struct gpu_wish){
        .request = &match->trial->bucket->gpu,
        .count = (int64_t)wanted + (wanted > (double)(int64_t)wanted),
        .layout = match->inside->layout,
        .cores = match->cores.affinity ? &match->cores : NULL,
        .tasks = slots,
    };
}

static const char *why_few_cores(const struct device_match *match, const struct capacity *capacity)
{
    if (!match->cores.layout && match->inside->layout_awaited)
        return "its cores have not been looked at yet";
    if (!match->cores.layout)
        return "its cores are unknown; see `weir admin doctor`";
    return capacity->free >= capacity->wanted ? "they do not lie as its affinity[] asks" : NULL;
}

/* `most` is the slots that are worth asking for, since the search grows with them. */
static void narrow_by_cores(const struct device_match *match, int64_t most,
                            struct capacity *capacity)
{
    static const char *const names[CPU_LEVELS] = { NULL, "threads", "cores", "NUMA nodes",
                                                   "sockets" };
    const struct core_request *cores = &match->cores;
    int64_t tasks = cores->layout ? cores_capacity(cores, most) : 0;
    if (tasks == most)
        return;

    *capacity = (struct capacity){
        .slots = tasks,
        .refusal = REFUSED_RESOURCE,
        .subject = names[cores->affinity->unit],
        .wanted = (double)((tasks + 1) * cores->affinity->count * cores->affinity->repeats),
        .free = cores->layout ? (double)cores_free_units(cores) : 0,
    };
    capacity->detail = why_few_cores(match, capacity);
    match->host_state->scheduler->awaits_hardware |= match->inside->layout_awaited;
}

static const char *why_few_gpus(const struct device_match *match, const struct capacity *capacity)
{
    static const char *const health_words[] = {
        [GPU_FAILED] = "a GPU has failed",
        [GPU_FOREIGN] = "a process outside weir is using a GPU",
        [GPU_UNCHECKED] = "its GPUs are being checked",
    };
    const struct gpus *gpus = &match->inside->gpus;
    const char *why = NULL;

    if (capacity->free >= capacity->wanted)
        return "they do not lie as its glink, gtile or aff asks";

    for (size_t i = 0; i < gpus->count; i++) {
        enum gpu_health health =
            host_gpu_health(match->host_state->host, &match->inside->gpus.items[i]);
        if (health != GPU_OK)
            return health_words[health];

        if (!gpu_request_accepts(&match->trial->bucket->gpu, &gpus->items[i]))
            why = "only those of its gmodel, gvendor and gmem count";
    }
    return match->inside->gpus_awaited ? "its GPUs have not been looked for yet" : why;
}

static bool has_unusable_gpu(const struct device_match *match)
{
    for (size_t i = 0; i < match->inside->gpus.count; i++)
        if (host_gpu_health(match->host_state->host, &match->inside->gpus.items[i]) != GPU_OK)
            return true;
    return false;
}

static void narrow_by_gpus(const struct device_match *match, int64_t most,
                           struct capacity *capacity)
{
    struct scheduler *scheduler = match->host_state->scheduler;
    struct capacity enough = { .slots = most };
    double eligible = gpu_set_count(match->offer.eligible);
    capacity_narrow(&enough, match->gpus, eligible, REFUSED_RESOURCE, GPU_RESOURCE);

    while (enough.slots) {
        const struct gpu_wish wish = wish_for(match, enough.slots);
        if (gpus_suffice(&match->offer, &wish))
            break;
        /* Fewer slots help only if they need fewer GPUs, or fewer cores near them. */
        enough.slots = match->gpus.each > 0 || wish.cores ? enough.slots - 1 : 0;
    }

    if (enough.slots == most)
        return;

    *capacity = (struct capacity){
        .slots = enough.slots,
        .refusal = REFUSED_RESOURCE,
        .subject = GPU_RESOURCE,
        .wanted = (double)wish_for(match, enough.slots + 1).count,
        .free = eligible,
    };
    capacity->detail = match->trial->refusal_counts ? why_few_gpus(match, capacity) : NULL;
    scheduler->awaits_hardware |= match->inside->gpus_awaited;
    scheduler->outlook.awaits_reports |= has_unusable_gpu(match);
}

static void narrow_by_occupancy(struct device_match *match, const struct occupancy *used,
                                struct capacity *capacity)
{
    const struct shape *shape = match->trial->bucket->shape;
    int64_t most = max64(max64(shape->slots, shape->max_slots), 1);
    make_offer(match, used);
    if (capacity->slots && match->cores.affinity)
        narrow_by_cores(match, min64(capacity->slots, most), capacity);
    if (capacity->slots && match->wants_gpus)
        narrow_by_gpus(match, min64(capacity->slots, most), capacity);
}

static void narrow(const struct host_query *query, struct capacity *capacity)
{
    const struct trial *trial = query->trial;
    const struct host_state *host_state = query->host_state;
    struct device_match match;
    if (trial->resuming || !begin_match(&match, trial, host_state, query->part, query->first))
        return;

    struct occupancy used;
    occupy_as_now(&used, trial->bucket, host_state);
    narrow_by_occupancy(&match, &used, capacity);

    /* Holds are added in a second step, so that the reason can say if they are to blame. */
    int64_t unheld = capacity->slots;
    const struct hold *hold = unheld ? occupy_as_held(&used, trial, host_state) : NULL;
    if (hold)
        narrow_by_occupancy(&match, &used, capacity);
    if (hold && capacity->slots < unheld)
        *capacity =
            (struct capacity){ .slots = capacity->slots, .refusal = REFUSED_BY_HOLD, .hold = hold };

    if (capacity->slots && match.wants_gpus) {
        const struct gpu_wish wish =
            wish_for(&match, min64(capacity->slots, trial->bucket->shape->slots));
        capacity->misfit = gpus_misfit(&match.offer, wish.count);
    }
    host_state->scheduler->outlook.awaits_reports |= host_state->scheduler->awaits_hardware;
}

static void attach(struct bucket *bucket)
{
    bucket->has_own_limits |= bucket->uses_gpus && !gpu_request_is_exclusive(&bucket->gpu) &&
                              bucket->scheduler->config->spool.shared;
}

const struct rule_kind devices_rule = { .attach = attach,
                                        .charge = charge_devices,
                                        .narrow = narrow };

/* Finds the devices of the jobs that a plan has taken off the host. */
static void occupy_as_leaving(struct occupancy *leaving, const struct host_state *host_state)
{
    *leaving = (struct occupancy){ 0 };
    for (size_t i = 0; i < host_state->host->jobs.count; i++) {
        const struct job *job = host_state->host->jobs.items[i];
        for (size_t j = 0; job->allocation->lifted && j < job->allocation->count; j++)
            if (job->allocation->shares[j].host == host_state->host && share_grant(job, j))
                occupy(leaving, share_grant(job, j), true, true);
    }
}

static void grant_gpus_of(const struct device_match *match, const struct requirement_part *part,
                          int64_t slots, struct grant *grant)
{
    const struct gpu_request *request = &match->trial->bucket->gpu;
    struct gpu_wish wish = wish_for(match, slots);
    grant->gpus = gpus_choose(&match->offer, &wish);
    if (!grant->gpus) {
        /* A host that could spread the GPUs of more slots evenly may not be able to for these. */
        wish.request = &(const struct gpu_request){ .pack = request->pack };
        grant->gpus = gpus_choose(&match->offer, &wish);
    }

    grant->shared = !gpu_request_is_exclusive(request);
    grant->divided_among = request->block || (part->group && match->gpus.each > 0) ? slots : 0;
    grant->gpu_memory = request->memory;
}

/* Tries the cores that are about to come free, then those near the share's GPUs, then any. */
static void grant_cores_of(const struct device_match *match, int64_t slots,
                           const struct bits *leaving, struct grant *grant, struct pool *pool)
{
    const struct core_request near = cores_near(&match->cores, &match->inside->gpus, grant->gpus);
    struct core_request freed = match->cores;
    freed.free = bits_both(grant->gpus ? &near.free : &match->cores.free, leaving);

    const struct core_request *const tries[] = { &freed, &near, &match->cores };
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        if (bits_any(&tries[i]->free) && cores_choose(tries[i], slots, grant, pool))
            return;
}

const struct grant *devices_grant(const struct trial *trial, const struct placed *share, bool first)
{
    struct device_match match;
    struct occupancy used;
    struct occupancy leaving;
    if (!begin_match(&match, trial, share->host_state, share->part, first))
        return NULL;

    occupy_as_now(&used, trial->bucket, share->host_state);
    occupy_as_held(&used, trial, share->host_state);
    occupy_as_leaving(&leaving, share->host_state);
    make_offer(&match, &used);
    match.offer.leaving = leaving.gpus;

    struct pool scratch = { 0 };
    struct buf text = { 0 };
    struct grant grant = { 0 };
    if (match.wants_gpus)
        grant_gpus_of(&match, share->part, share->slots, &grant);
    if (match.cores.affinity && match.cores.layout)
        grant_cores_of(&match, share->slots, &leaving.cpus, &grant, &scratch);

    grant_write(&grant, &text);
    const struct grant *kept = grant_intern(share->host_state->scheduler, text.data);

    buf_free(&text);
    pool_free(&scratch);
    return kept;
}

bool devices_are_free_again(const struct job *job, size_t share)
{
    const struct grant *grant = share_grant(job, share);
    struct occupancy used;
    if (!grant)
        return true;
    occupy_as_now(&used, job_bucket(job), job->allocation->shares[share].host->host_state);
    return !bits_meet(&grant->cpus, &used.cpus);
}
