/* The formats of -o, the periods of bhist, and a host's samples. */
#include "tests/fuzz/fuzz.h"

#include "cli/lsf/bjobs/bjobs.h"
#include "cli/lsf/history/period.h"
#include "core/host/claims/sample.h"

void fuzz(char *input, size_t length, struct pool *pool)
{
    struct error err;
    struct lsf_columns columns = { 0 };
    struct period period;
    struct sample sample;
    if (lsf_format_parse(&columns, job_fields, input, pool, &err) == 0)
        for (size_t i = 0; i < columns.count; i++)
            REQUIRE(!(columns.items[i].field->traits & FIELD_LAYOUT_ONLY));
    REQUIRE(lsf_period_parse(&period, input, FUZZ_NOW, &err) < 0 || period.from < period.until);
    REQUIRE(!sample_find(input, (struct run_key){ 1, 0, 1 }, &sample, pool) || sample.memory >= 0);
}
