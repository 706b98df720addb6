// The functions that SQL gets besides SQLite's own.

#include "model/kernel/task_state.h"
#include "model/sql/connection.h"

#include <cmath>

namespace tracefin::sql {
namespace {

struct Population {
    /// A long double holds every time exactly.
    std::vector<long double> values;
    double percent = 50;
    bool isWhole = true;
};

Population** populationOf(sqlite3_context* context)
{
    return static_cast<Population**>(sqlite3_aggregate_context(context, sizeof(Population*)));
}

void addToPopulation(sqlite3_context* context, int count, sqlite3_value** arguments)
try {
    const int type = sqlite3_value_numeric_type(arguments[0]);
    const double percent = count == 2 ? sqlite3_value_double(arguments[1]) : 50;
    if (percent < 0 || percent > 100)
        return sqlite3_result_error(context, "the second argument of percentile() must be from 0 to 100", -1);
    Population** population = populationOf(context);
    if (!population || (type != SQLITE_INTEGER && type != SQLITE_FLOAT))
        return;
    if (!*population)
        *population = new Population{.percent = percent};
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it overlooks the default of the member.
    (*population)->isWhole &= type == SQLITE_INTEGER;
    (*population)
        ->values.push_back(type == SQLITE_INTEGER
                               ? static_cast<long double>(sqlite3_value_int64(arguments[0]))
                               : sqlite3_value_double(arguments[0]));
} catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
}

/// By nearest rank, as in every table of Tracefin.
void givePercentile(sqlite3_context* context)
{
    Population** held = populationOf(context);
    const std::unique_ptr<Population> population(held ? *held : nullptr);
    if (!population || population->values.empty())
        return;
    auto& values = population->values;
    const auto rank =
        static_cast<ptrdiff_t>(std::ceil(static_cast<double>(values.size()) * population->percent / 100));
    const auto nth = values.begin() + std::max(rank, ptrdiff_t{1}) - 1;
    std::ranges::nth_element(values, nth);
    population->isWhole ? sqlite3_result_int64(context, static_cast<int64_t>(*nth))
                        : sqlite3_result_double(context, static_cast<double>(*nth));
}

using Describer = std::function<std::string(int64_t)>;

/// It gives null for an empty result, and text as it is: some formats have put their numbers into words
/// already.
void addDescriber(sqlite3* connection, const char* name, Describer describe)
{
    const auto call = [](sqlite3_context* context, int, sqlite3_value** arguments) {
        if (const int type = sqlite3_value_type(arguments[0]); type != SQLITE_INTEGER && type != SQLITE_FLOAT)
            return sqlite3_result_value(context, arguments[0]);
        const auto text = attempt("", [&] {
            return (*static_cast<Describer*>(sqlite3_user_data(context)))(sqlite3_value_int64(arguments[0]));
        });
        if (text && !text->empty())
            sqlite3_result_text(context, text->c_str(), -1, SQLITE_TRANSIENT);
    };
    sqlite3_create_function_v2(connection, name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                               new Describer(std::move(describe)), call, nullptr, nullptr,
                               [](void* data) { delete static_cast<Describer*>(data); });
}

void addConstant(sqlite3* connection, const char* name, Timestamp time)
{
    const auto call = [](sqlite3_context* context, int, sqlite3_value**) {
        sqlite3_result_int64(context, *static_cast<int64_t*>(sqlite3_user_data(context)));
    };
    sqlite3_create_function_v2(connection, name, 0, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                               new int64_t(nanos(time)), call, nullptr, nullptr,
                               [](void* data) { delete static_cast<int64_t*>(data); });
}

} // namespace

void addFunctions(sqlite3* connection, Session& session)
{
    for (const auto& [name, count] : {std::pair("percentile", 2), std::pair("median", 1)})
        sqlite3_create_function(connection, name, count, SQLITE_UTF8, nullptr, nullptr, addToPopulation,
                                givePercentile);

    const Trace& trace = session.source.document.trace();
    const Recording& recording = trace.recording();
    addConstant(connection, "trace_start", trace.range().start);
    addConstant(connection, "trace_end", trace.range().end);
    addDescriber(connection, "duration", [](int64_t time) {
        return formatDuration(std::clamp(Duration(time), kMinTime - kMaxTime, kMaxTime - kMinTime));
    });
    addDescriber(connection, "symbol", [&](int64_t address) {
        return std::string(recording.symbol(static_cast<uint64_t>(address)));
    });
    addDescriber(connection, "task_state",
                 [&recording, code = std::optional<TaskStateCode>()](int64_t state) mutable {
                     return (code ? *code : code.emplace(recording)).letters(state);
                 });
}

} // namespace tracefin::sql
