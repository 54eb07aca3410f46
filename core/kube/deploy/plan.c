#include "core/kube/deploy/plan.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text/quantity.h"
#include "core/model/kubernetes/labels.h"

enum { LONGEST_LABEL = 63, MOST_ITEMS = 100, MOST_REPLICAS = 10000, MOST_USERS = 1000 };

#define GPU_NAME "nvidia.com/gpu"
#define SHARED_ACCESS "ReadWriteMany"

const char *const role_names[] = { "lsf", "podscheduler", NULL };

int value_dns_label(void *target, const char *text, struct pool *pool, struct error *err)
{
    size_t length = strlen(text);
    if (!length || length > LONGEST_LABEL || *text == '-' || text[length - 1] == '-' ||
        text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return error_set(err,
                         "'%.80s' cannot be a name in Kubernetes: use up to %d small letters, "
                         "digits and inner dashes",
                         text, LONGEST_LABEL);
    return value_text(target, text, pool, err);
}

int value_image_name(void *target, const char *text, struct pool *pool, struct error *err)
{
    bool valid = isalnum((unsigned char)*text);
    for (const char *at = text; *at; at++)
        valid &= isalnum((unsigned char)*at) || strchr("._-/:@", *at);
    return valid ? value_text(target, text, pool, err)
                 : error_set(err, "'%.80s' is not the name of an image", text);
}

/* The examples have capitals in names that become those of objects. */
static int value_folded_label(void *target, const char *text, struct pool *pool, struct error *err)
{
    char *folded = pool_text(pool, text);
    for (char *at = folded; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return value_dns_label(target, folded, pool, err);
}

static int value_quantity_text(void *target, const char *text, struct pool *pool, struct error *err)
{
    return value_quantity(&(int64_t){ 0 }, text, pool, err) < 0
               ? -1
               : value_text(target, text, pool, err);
}

static int value_label_key(void *target, const char *text, struct pool *pool, struct error *err)
{
    const char *slash = strchr(text, '/');
    const char *name = slash ? slash + 1 : text;
    if (!*name || !node_label_is_value(name) ||
        (slash && !text_is_name(pool_copy(pool, text, (size_t)(slash - text)))))
        return error_set(err, "'%.80s' is not the name of a label", text);
    return value_text(target, text, pool, err);
}

static int value_label_value(void *target, const char *text, struct pool *pool, struct error *err)
{
    if (!node_label_is_value(text))
        return error_set(err, "'%.80s' cannot be the value of a label", text);
    return value_text(target, text, pool, err);
}

/* KEY, or KEY=VALUE. */
static int value_label_test(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct label_test *test = target;
    size_t length = strcspn(text, "=");
    if (text[length] && value_label_value(&test->value, text + length + 1, pool, err) < 0)
        return -1;
    return value_label_key(&test->key, pool_copy(pool, text, length), pool, err);
}

static int value_mount(void *target, const char *text, struct pool *pool, struct error *err)
{
    static const char *const own[] = { POD_PROGRAMS "/", POD_SETTINGS "/", POD_SPOOL "/",
                                       POD_HOST_KEYS "/" };
    struct words parts = { 0 };
    words_split(&parts, pool, text, "/");
    if (*text != '/' || !parts.count || strchr(text, ':') || words_have(&parts, "..") ||
        words_have(&parts, "."))
        return error_set(err, "'%.80s' is not a plain absolute path below /", text);

    const char *path = pool_printf(pool, "/%s", words_join(&parts, pool, "/"));
    const char *directory = pool_printf(pool, "%s/", path);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (text_after(directory, own[i]))
            return error_set(err, "weir needs %s for itself", own[i]);
    return value_text(target, path, pool, err);
}

/* In these manifests "" says that a field is not set. */
static struct yaml_node optional(struct yaml_node mapping, const char *key)
{
    struct yaml_node node = yaml_member(mapping, key);
    if (json_is_string(node.value) && !json_string_length(node.value))
        node.value = NULL;
    return node;
}

static struct yaml_node required(struct yaml_node mapping, const char *key)
{
    return yaml_require(optional(mapping, key));
}

static size_t count_items(struct yaml_node list)
{
    if (yaml_count(list) > MOST_ITEMS)
        yaml_complain(list, "it has more than the limit of %d items", MOST_ITEMS);
    return yaml_count(list);
}

static struct words read_names(struct yaml_node list)
{
    struct words names = { 0 };
    for (size_t i = 0; i < yaml_count(list); i++) {
        const char *name = NULL;
        if (yaml_parse(yaml_require(yaml_item(list, i)), value_name, &name))
            words_add(&names, list.file->pool, name);
    }
    return names;
}

/* `taken` has the places that the pod mounts something at already. */
static const char *read_mount(struct yaml_node node, struct words *taken)
{
    const char *path = "";
    yaml_parse(yaml_require(node), value_mount, &path);
    if (words_have(taken, path))
        yaml_complain(node, "something else is mounted at %.80s", path);
    words_add(taken, node.file->pool, path);
    return path;
}

static void read_selector(struct yaml_node node, struct claim *claim)
{
    if (yaml_parse(optional(node, "selectorLabel"), value_label_key, &claim->selector.key))
        yaml_parse(optional(node, "selectorValue"), value_label_value, &claim->selector.value);
}

/* Few provisioners can make a volume for many nodes. */
static void read_spool(struct yaml_node node, struct claim *claim)
{
    bool dynamic = yaml_is_true(optional(node, "dynamicStorage"));
    *claim = (struct claim){
        .name = "spool",
        .mount = POD_SPOOL,
        .access = dynamic ? "ReadWriteOnce" : SHARED_ACCESS,
        .size = "10G",
        .storage_class = dynamic ? NULL : "",
    };
    yaml_parse(optional(node, "storageClass"), value_name, &claim->storage_class);
    yaml_parse_number(optional(node, "size"), value_quantity_text, &claim->size);
    if (!dynamic)
        read_selector(node, claim);
}

bool plan_shares_spool(const struct deploy_plan *plan)
{
    return text_equal(plan->spool.access, SHARED_ACCESS);
}

static void read_volume(struct deploy_plan *plan, struct yaml_node node, struct words *mounts)
{
    static const char *const modes[] = { SHARED_ACCESS, "ReadOnlyMany", "ReadWriteOnce", NULL };
    struct claim claim = { .size = "1", .storage_class = "" };
    struct yaml_node name = required(node, "name");
    yaml_parse(name, value_folded_label, &claim.name);

    bool repeated = text_equal(claim.name, plan->spool.name);
    for (size_t i = 0; i < plan->volumes.count; i++)
        repeated |= text_equal(claim.name, plan->volumes.items[i].name);
    if (repeated)
        yaml_complain(name, "another volume is called %s", claim.name);
    claim.mount = read_mount(optional(node, "mount"), mounts);
    claim.access = modes[yaml_choice(optional(node, "accessModes"), modes, 0)];
    yaml_parse_number(optional(node, "size"), value_quantity_text, &claim.size);
    read_selector(node, &claim);
    pool_push(plan->pool, &plan->volumes, claim);
}

static void read_user_lookup(struct deploy_plan *plan, struct yaml_node node, struct words *mounts)
{
    struct yaml_node configs = yaml_member(node, "configs");
    for (size_t i = 0; i < count_items(configs); i++) {
        struct yaml_node item = yaml_item(configs, i);
        struct secret_mount secret = { .mount = read_mount(optional(item, "filename"), mounts) };
        yaml_parse(required(item, "name"), value_name, &secret.secret);
        pool_push(plan->pool, &plan->secrets, secret);
    }
    plan->daemons = yaml_words(yaml_member(node, "starts"));
}

/* IBM's images hold LSF, and weir's takes their place. */
static void read_image(struct yaml_node node, struct pod_type *type)
{
    static const char *const policies[] = { "IfNotPresent", "Always", "Never", NULL };
    if (!yaml_parse(optional(node, "image"), value_image_name, &type->image))
        return;
    if (text_after(basename(type->image), "lsfce-")) {
        type->image = NULL;
        yaml_disregard(node, "image");
        return;
    }
    type->pull_policy = policies[yaml_choice(optional(node, "imagePullPolicy"), policies, 0)];
}

static void read_placement(struct yaml_node node, struct pod_type *type)
{
    static const char *const effects[] = { "", "NoSchedule", "PreferNoSchedule", "NoExecute",
                                           NULL };
    yaml_parse(optional(node, "includeLabel"), value_label_test, &type->included);
    yaml_parse(optional(node, "excludeLabel"), value_label_test, &type->excluded);
    yaml_parse(optional(node, "tolerateName"), value_label_key, &type->tolerated.key);

    struct yaml_node value = optional(node, "tolerateValue");
    if (yaml_parse(value, value_label_value, &type->tolerated.value) && !type->tolerated.key)
        yaml_complain(value, "it needs a tolerateName");
    type->tolerated_effect = effects[yaml_choice(optional(node, "tolerateEffect"), effects, 0)];
}

static struct words read_amounts(struct yaml_node node, int64_t *gpus)
{
    struct pool *pool = node.file->pool;
    struct words amounts = { 0 };
    const struct words names = yaml_keys(node);

    for (size_t i = 0; i < names.count; i++) {
        struct yaml_node amount = optional(node, names.items[i]);
        const char *text = NULL;
        struct error err;
        if (value_label_key(&text, names.items[i], pool, &err) < 0)
            yaml_complain(amount, "that is not the name of a resource");
        else if (!strcmp(names.items[i], GPU_NAME))
            yaml_parse_number(amount, value_count, gpus);
        else if (yaml_parse_number(amount, value_quantity_text, &text))
            words_add(&amounts, pool, pool_printf(pool, "%s=%s", names.items[i], text));
    }
    return amounts;
}

static void read_resources(struct yaml_node node, struct pod_type *type)
{
    struct pool *pool = node.file->pool;
    type->gpus = yaml_is_true(optional(node, "gpu"));
    type->requests = read_amounts(yaml_member(node, "requests"), &type->gpus);
    type->limits = read_amounts(yaml_member(node, "limits"), &type->gpus);
    if (type->gpus)
        words_add(&type->limits, pool,
                  pool_printf(pool, GPU_NAME "=%s", label_number(type->gpus).text));
}

static void read_pod_type(struct yaml_node node, int64_t most_replicas, const struct words *common,
                          struct pod_type *type)
{
    struct pool *pool = node.file->pool;
    type->replicas = yaml_integer(optional(node, "replicas"), 0, most_replicas, 1);
    read_image(node, type);
    read_placement(yaml_member(node, "placement"), type);
    read_resources(yaml_member(node, "resources"), type);

    struct words mounts = { 0 };
    words_extend(&mounts, pool, common);
    struct yaml_node list = yaml_member(node, "mountList");

    for (size_t i = 0; i < count_items(list); i++)
        words_add(&type->host_paths, pool, read_mount(yaml_item(list, i), &mounts));
}

static void read_compute(struct deploy_plan *plan, struct yaml_node node,
                         const struct words *mounts)
{
    struct pod_type type = { .name = "" };
    struct yaml_node name = required(node, "name");
    yaml_parse(name, value_name, &type.title);
    yaml_parse(name, value_folded_label, &type.name);

    bool taken = text_lists("master login all default others", type.name);
    for (size_t i = 0; i < plan->computes.count; i++)
        taken |= text_equal(type.name, plan->computes.items[i].name);
    if (taken)
        yaml_complain(name, "the name %s is taken", type.name);
    type.description = yaml_text(optional(node, "description"));
    type.provides = read_names(yaml_member(node, "provider"));
    read_pod_type(node, MOST_REPLICAS, mounts, &type);
    pool_push(plan->pool, &plan->computes, type);
}

/* Returns a compute type's placement as a selector of kubectl's, which is empty for all nodes. */
static const char *read_node_selector(struct yaml_node placement)
{
    struct label_test included = { 0 };
    struct label_test excluded = { 0 };
    struct buf text = { 0 };
    if (yaml_parse(optional(placement, "includeLabel"), value_label_test, &included))
        buf_printf(&text, "%s%s%s", included.key, included.value ? "=" : "",
                   included.value ? included.value : "");
    if (yaml_parse(optional(placement, "excludeLabel"), value_label_test, &excluded)) {
        buf_separate(&text, ",");
        if (excluded.value)
            buf_printf(&text, "%s!=%s", excluded.key, excluded.value);
        else
            buf_printf(&text, "!%s", excluded.key);
    }
    return pool_take(placement.file->pool, &text);
}

/* A pod scheduler needs no pods on the nodes, so its compute types only say which nodes it has. */
static void read_nodes(struct deploy_plan *plan, struct yaml_node computes)
{
    for (size_t i = 0; i < count_items(computes); i++) {
        const char *selector = read_node_selector(yaml_member(yaml_item(computes, i), "placement"));
        if (i && strcmp(selector, plan->node_selector) != 0)
            yaml_complain(yaml_item(computes, i), "a pod scheduler's compute types must all have "
                                                  "one placement; give their nodes a common label");
        plan->node_selector = selector;
    }
}

/* It goes into a file of lines, so it has to be one. */
static int value_public_key(void *target, const char *text, struct pool *pool, struct error *err)
{
    const char *key = text_trim(pool_text(pool, text));
    if (strpbrk(key, "\r\n") || !strchr(key, ' ') || strstr(key, "PRIVATE KEY"))
        return error_set(err,
                         "it must be one line of authorized_keys, such as ssh-ed25519 AAAA...");
    return value_text(target, key, pool, err);
}

static void read_login_user(struct deploy_plan *plan, struct yaml_node node)
{
    enum { FIRST_UID = 1000 };
    struct login_user user = { .name = "" };
    struct yaml_node name = required(node, "name");
    struct yaml_node keys = yaml_member(node, "keys");
    yaml_parse(name, value_name, &user.name);
    user.uid = yaml_integer(optional(node, "uid"), FIRST_UID, INT32_MAX, 0);
    user.gid = user.uid ? yaml_integer(optional(node, "gid"), 1, INT32_MAX, user.uid) : 0;
    if (!strcmp(user.name, "root") || *user.name == '.')
        yaml_complain(name, "%s cannot log in", user.name);

    for (size_t i = 0; i < plan->users.count; i++)
        if (!strcmp(plan->users.items[i].name, user.name) ||
            (user.uid && plan->users.items[i].uid == user.uid))
            yaml_complain(node, "%s has that name or uid too", plan->users.items[i].name);
    for (size_t i = 0; i < count_items(keys); i++) {
        const char *key = NULL;
        if (yaml_parse(yaml_require(yaml_item(keys, i)), value_public_key, &key))
            words_add(&user.keys, plan->pool, key);
    }
    pool_push(plan->pool, &plan->users, user);
}

static void read_login(struct deploy_plan *plan, struct yaml_node node, const struct words *mounts)
{
    static const char *const services[] = { "ClusterIP", "NodePort", "LoadBalancer", NULL };
    struct yaml_node users = yaml_member(node, "users");
    read_pod_type(node, 1, mounts, &plan->login);
    plan->login_service = services[yaml_choice(optional(node, "serviceType"), services, 0)];
    if (yaml_count(users) > MOST_USERS)
        yaml_complain(users, "it has more than the limit of %d users", MOST_USERS);
    for (size_t i = 0; i < yaml_count(users); i++)
        read_login_user(plan, yaml_item(users, i));
}

static void read_identity(struct deploy_plan *plan, struct yaml_node root)
{
    struct yaml_node kind = required(root, "kind");
    struct yaml_node version = required(root, "apiVersion");
    if (!text_equal(yaml_text(kind), PLAN_KIND))
        yaml_complain(kind, "only an " PLAN_KIND " can be deployed");
    if (!text_equal(yaml_text(version), PLAN_VERSION))
        yaml_complain(version, "it must be " PLAN_VERSION);

    struct yaml_node metadata = yaml_member(root, "metadata");
    struct yaml_node spec = yaml_require(yaml_member(root, "spec"));
    if (!yaml_parse(optional(yaml_member(spec, "cluster"), "clustername"), value_folded_label,
                    &plan->name))
        yaml_parse(required(metadata, "name"), value_folded_label, &plan->name);
    if (!yaml_parse(optional(metadata, "namespace"), value_dns_label, &plan->namespace))
        yaml_parse(optional(spec, "namespace"), value_dns_label, &plan->namespace);
    plan->account = plan->name;
    yaml_parse(optional(spec, "serviceAccount"), value_dns_label, &plan->account);
    yaml_accept(metadata);
    yaml_accept(yaml_member(root, "status"));
}

int plan_read(struct deploy_plan *plan, struct yaml_node root, struct error *err)
{
    *plan = (struct deploy_plan){ .pool = root.file->pool,
                                  .master.name = "master",
                                  .login.name = "login" };
    read_identity(plan, root);
    struct yaml_node spec = yaml_member(root, "spec");
    struct yaml_node cluster = yaml_member(spec, "cluster");
    plan->role = (enum cluster_role)yaml_choice(required(cluster, "lsfrole"), role_names, ROLE_LSF);
    plan->administrators = read_names(yaml_member(cluster, "administrators"));
    read_spool(yaml_member(cluster, "pvc"), &plan->spool);

    struct words mounts = { 0 };
    struct yaml_node volumes = yaml_member(cluster, "volumes");
    for (size_t i = 0; i < count_items(volumes); i++)
        read_volume(plan, yaml_item(volumes, i), &mounts);
    read_user_lookup(plan, yaml_member(cluster, "userauth"), &mounts);
    read_pod_type(yaml_member(spec, "master"), 1, &mounts, &plan->master);

    const struct yaml_node computes = yaml_member(spec, "computes");
    if (plan->role == ROLE_POD_SCHEDULER)
        read_nodes(plan, computes);
    else
        read_login(plan, yaml_member(spec, "login"), &mounts);
    for (size_t i = 0; plan->role == ROLE_LSF && i < count_items(computes); i++)
        read_compute(plan, yaml_item(computes, i), &mounts);
    yaml_unread(root, &plan->no_effect);
    return yaml_verdict(root.file, err);
}
