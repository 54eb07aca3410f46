#include "core/kube/constraints.h"
#include "core/kube/job_pod.h"
#include "core/kube/node.h"
#include "core/model/kubernetes/node_rules.h"
#include "tests/lib/check.h"

/* JSON with ' for ". */
static const char *quoted(const char *text)
{
    return text_replace(text, "'", "\"", &test_pool);
}

static json_t *parsed(const char *text)
{
    json_t *json = json_loads(quoted(text), 0, NULL);
    CHECK(json != NULL);
    return json;
}

static const char *rules_of(const char *spec)
{
    struct buf rules = { 0 };
    json_t *json = parsed(spec);
    int result = rules_add_pod(&rules, json, &test_error);
    json_decref(json);
    const char *text = pool_take(&test_pool, &rules);
    return result < 0 ? test_error.text : text;
}

static const char *affinity(const char *terms)
{
    return rules_of(pool_printf(&test_pool,
                                "{'affinity': {'nodeAffinity': "
                                "{'requiredDuringSchedulingIgnoredDuringExecution': "
                                "{'nodeSelectorTerms': [%s]}}}}",
                                terms));
}

static void selectors_hold_as_in_kubernetes(void)
{
    static const char labels[] = "@name=n1 disk=ssd gen=10 blank=";
    static const struct {
        const char *rules;
        bool holds;
    } cases[] = {
        { "disk=hdd,ssd", true }, { "disk=ss", false },    { "dis=ssd", false },
        { "disk=SSD", false },    { "blank=", true },      { "absent=", false },
        { "disk!ssd", false },    { "absent!x", true },    { "blank?", true },
        { "disk^", false },       { "gen>9", true },       { "gen>10", false },
        { "gen<11", true },       { "disk<1", false },     { "absent<1", false },
        { "disk? gen^", false },  { "gen^|disk?", true },  { "disk?&gen^|absent?", false },
        { "~a: disk?", true },    { "disk?\ngen^", true }, { "", true },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(rules_select(cases[i].rules, labels) == cases[i].holds, __FILE__, __LINE__, "%s",
              cases[i].rules);
    CHECK_TEXT(
        affinity(
            "{'matchExpressions': [{'key': 'a', 'operator': 'In', 'values': ['1', '2']},"
            "{'key': 'b', 'operator': 'DoesNotExist'}]},"
            "{'matchFields': [{'key': 'metadata.name', 'operator': 'NotIn', 'values': ['n']}]}"),
        "a=1,2&b^|@name!n");
    CHECK(!rules_select(affinity("{}"), labels) && !rules_select(affinity(""), labels));
    CHECK(strstr(
        affinity("{'matchExpressions': [{'key': 'a', 'operator': 'In', 'values': ['x|b^']}]}"),
        "cannot evaluate"));
}

static void only_matching_tolerations_count(void)
{
    static const char taints[] = "gpu=yes:NoSchedule old:NoExecute";
    CHECK_TEXT(rules_first_obstacle(NULL, taints), taints);
    CHECK_TEXT(rules_first_obstacle("~gpu=no: ~gpu=: ~gpu:NoExecute", taints), taints);
    CHECK_TEXT(rules_first_obstacle("~gpu=yes:NoSchedule", taints), "old:NoExecute");
    CHECK_TEXT(rules_first_obstacle("~:NoSchedule", taints), "old:NoExecute");
    CHECK(!rules_first_obstacle("~gpu: ~old=:NoExecute", taints));
    CHECK(!rules_first_obstacle(rules_of("{'tolerations': [{'operator': 'Exists'}]}"), taints));
    CHECK_TEXT(
        rules_of("{'tolerations': [{'key': 'a', 'value': 'b'}, {'key': 'c', 'operator': 'Gt'}]}"),
        "~a=b:");
}

static void hard_constraints_are_named(void)
{
    CHECK_TEXT(rules_of("{'resourceClaims': [{}]}"),
               "weir does not allocate the devices of a resource claim");
    CHECK_TEXT(rules_of("{'schedulingGates': [{'name': 'kueue.x-k8s.io/admission'}]}"), "");
    CHECK_TEXT(rules_of("{'schedulingGates': [{}]}"), "it has a scheduling gate");
    CHECK_TEXT(rules_of("{'containers': [{'resources': {'limits': {'amd.com/gpu': '1'}}}]}"),
               "@amd.com/gpu?");
}

static int check_node(const char *spec, const char *taints)
{
    json_t *pod = parsed(pool_printf(&test_pool, "{'spec': %s}", spec));
    int result = pod_check_node(pod, "disk=ssd", taints, &test_error);
    json_decref(pod);
    return result;
}

static void a_pod_is_checked_against_its_node(void)
{
    CHECK_OK(check_node("{'nodeSelector': {'disk': 'ssd'}, 'tolerations': [{'key': 'a'}]}",
                        "a:NoExecute"));
    CHECK_FAILS(check_node("{'nodeSelector': {'disk': 'hdd'}}", NULL), "does not match");
    CHECK_FAILS(check_node("{}", "a:NoExecute b:NoSchedule"), "tolerate a:NoExecute");
}

static int take_page(struct feed *feed, const char *more, const char *items)
{
    struct buf text = { 0 };
    buf_add_text(
        &text,
        quoted(pool_printf(
            &test_pool, "{'metadata': {'resourceVersion': '5', 'continue': '%s'}, 'items': [%s]}",
            more, items)));
    int result = feed_take_page(feed, &text, &test_error);
    buf_free(&text);
    return result;
}

static void a_feed_follows_pages_and_events(void)
{
    struct feed feed;
    struct buf events = { 0 };
    feed_init(&feed, &pod_kind, "a in (b)");
    CHECK_TEXT(feed.url, "/api/v1/pods?labelSelector=a%20in%20%28b%29&");
    CHECK_OK(take_page(&feed, "next", "{'metadata': {'uid': '1', 'name': 'a', 'namespace': 'n'}}"));
    CHECK(!feed.synced);
    CHECK_OK(take_page(&feed, "", "{'metadata': {'uid': '2', 'name': 'b', 'namespace': 'n'}}"));
    CHECK(feed.synced && pod_is_waiting(feed_named(&feed, "n", "a")));

    buf_add_text(
        &events,
        quoted("{'type': 'DELETED', 'object': {'metadata': {'uid': '1', 'name': 'a',"
               "'resourceVersion': '6'}, 'status': {'phase': 'Succeeded'}}}\n"
               "{'type': 'BOOKMARK', 'object': {'metadata': {'resourceVersion': '7'}}}\n{'type'"));
    CHECK_OK(feed_take_events(&feed, &events));
    CHECK_TEXT(buf_text(&feed.version), "7");
    const struct object *ended = feed_named(&feed, "n", "a");
    CHECK(ended->gone && pod_facts(ended)->phase == POD_SUCCEEDED);
    feed_sweep(&feed);
    CHECK(!feed_named(&feed, "n", "a") && feed_named(&feed, "n", "b"));
    buf_add_text(&events, quoted(": 'ERROR', 'object': {'code': 410}}\n"));
    CHECK(feed_take_events(&feed, &events) < 0);

    /* A new list shows what has gone meanwhile, and a name that is another object's now. */
    const struct object *old = feed_named(&feed, "n", "b");
    CHECK_OK(take_page(&feed, "", "{'metadata': {'uid': '3', 'name': 'b', 'namespace': 'n'}}"));
    CHECK(old->gone && !feed_named(&feed, "n", "b")->gone);
    CHECK_FAILS(take_page(&feed, "", "{"), "other than a list");
    buf_free(&events);
    feed_free(&feed);
}

static void a_resized_pod_counts_the_larger_amounts(void)
{
    struct feed feed;
    feed_init(&feed, &pod_kind, NULL);
    CHECK_OK(
        take_page(&feed, "",
                  "{'metadata': {'uid': '1', 'name': 'a'}, 'spec': {'overhead': {'cpu': '10m'},"
                  "'containers': [{'resources': {'requests': {'cpu': '1', 'memory': '9'}}}]},"
                  "'status': {'phase': 'Running', 'initContainerStatuses': ["
                  "{'state': {'running': {}}, 'resources': {'requests': {'cpu': '200m'}}},"
                  "{'state': {'terminated': {}}, 'resources': {'requests': {'cpu': '2'}}}],"
                  "'containerStatuses': [{'state': {'running': {}},"
                  "'resources': {'requests': {'cpu': '3', 'memory': '5'}}}]}}"));
    CHECK_INT(pod_facts(feed.objects.items[0])->requests.milli_cpus, 3210);
    CHECK_INT(pod_facts(feed.objects.items[0])->requests.memory, 9);
    feed_free(&feed);
}

static void a_node_offers_what_others_leave(void)
{
    struct feed feed;
    struct node_use use = { 0 };
    struct host_status status = { 0 };
    feed_init(&feed, &node_kind, NULL);
    CHECK_OK(take_page(
        &feed, "",
        "{'metadata': {'uid': '1', 'name': 'n', 'labels': {'rack': 'r1'}}, 'spec': {'taints':"
        "[{'key': 'a', 'effect': 'PreferNoSchedule'}, {'key': 'b', 'effect': 'NoExecute'}]},"
        "'status': {'allocatable': {'cpu': '3500m', 'memory': '2Ki', 'pods': '9',"
        "'nvidia.com/gpu': '2', 'x.io/fpga': '3'},"
        "'conditions': [{'type': 'Ready', 'status': 'True'}]}}"));
    char others[] = "x.io_fpga=1";
    const struct amounts other = { 1250, 4096, 1, others };
    node_use_add(&use, &other, &test_pool);
    node_describe(feed.objects.items[0], &use, &status, &test_pool);
    CHECK_TEXT(status.node.offers,
               "cpu=2.25 ngpus_physical=1 x.io_fpga=2 kube_name=n rack=r1 rack_name=r1");
    CHECK_TEXT(status.node.taints, "b:NoExecute");
    CHECK(status.cpus == 4 && status.memory == 0 && status.node.pods == 8 && !status.node.barred);
    CHECK(!node_can_carry(feed.objects.items[0], &use, &other));
    CHECK(node_can_carry(feed.objects.items[0], &use, &(struct amounts){ .milli_cpus = 1 }));
    feed_free(&feed);
}

static void a_jobs_text_stays_text(void)
{
    struct job_pod pod = {
        "p", "n", "uuid", 7, 1000, 100, "100 20", { .image = "i" }, .memory_limit = 9
    };
    words_split(&pod.main.argv, &test_pool, "echo $(A)$$", " ");
    words_split(&pod.main.environment, &test_pool,
                "PATH=/x A=$(B) f%%=() NVIDIA_VISIBLE_DEVICES=all", " ");
    json_t *json = job_pod_render(&pod);
    json_t *container = json_array_get(json_path(json, "spec.containers"), 0);
    json_t *wanted =
        parsed("{'name': 'job', 'image': 'i', 'command': ['echo', '$$(A)$$$$'],"
               "'env': [{'name': 'A', 'value': '$$(B)'},"
               "{'name': 'WEIR_SCRATCH', 'value': '/weir-scratch'}, {'name': 'SHELL', 'value': "
               "'/bin/sh'}],"
               "'volumeMounts': [{'name': 'weir-scratch', 'mountPath': '/weir-scratch'}],"
               "'resources': {'requests': {'cpu': '0m', 'memory': '0'}, 'limits': {'memory': '9'}},"
               "'securityContext': {'allowPrivilegeEscalation': false, 'capabilities': {'drop': "
               "['ALL']}}}");
    CHECK(json_equal(container, wanted));
    CHECK_INT(json_integer_value(json_path(json, "spec.securityContext.runAsUser")), 1000);
    json_decref(wanted);
    json_decref(json);
}

static void a_pod_gets_the_path_that_its_job_sets(void)
{
    struct job_pod pod = { "p", "n", "uuid", 7, 1000, 100, "100", { .image = "i" } };
    words_split(&pod.main.environment, &test_pool, "PATH=/own HOME=/inherited SHELL=/own", " ");
    words_split(&pod.own_variables, &test_pool, "PATH SHELL", " ");
    json_t *json = job_pod_render(&pod);
    json_t *container = json_array_get(json_path(json, "spec.containers"), 0);
    json_t *wanted =
        parsed("[{'name': 'PATH', 'value': '/own'}, {'name': 'SHELL', 'value': '/own'},"
               "{'name': 'WEIR_SCRATCH', 'value': '/weir-scratch'}]");
    CHECK(json_equal(json_object_get(container, "env"), wanted));
    json_decref(wanted);
    json_decref(json);
}

RUN_TESTS(TEST(selectors_hold_as_in_kubernetes), TEST(only_matching_tolerations_count),
          TEST(hard_constraints_are_named), TEST(a_pod_is_checked_against_its_node),
          TEST(a_feed_follows_pages_and_events), TEST(a_resized_pod_counts_the_larger_amounts),
          TEST(a_node_offers_what_others_leave), TEST(a_jobs_text_stays_text),
          TEST(a_pod_gets_the_path_that_its_job_sets))
