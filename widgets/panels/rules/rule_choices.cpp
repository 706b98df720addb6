#include "widgets/panels/rules/rule_choices.h"

#include "model/base/text.h"
#include "model/query/vocabulary.h"
#include "model/rules/draft.h"
#include "widgets/common/theme.h"
#include "widgets/panels/rules/rule_dialog.h"

#include <QComboBox>

#include <fmt/format.h>

namespace tracefin {
namespace {

using namespace rules;
using Options = RuleDialog::Options;

Options optionsOf(const std::vector<std::string>& names, Options first = {})
{
    for (const std::string& name : names)
        first.emplace_back(shown(name), name);
    return first;
}

Options fieldOptions(const EventType& type, Options first)
{
    for (const Field& field : type.fields())
        first.emplace_back(shown(field.name), field.name);
    return first;
}

Options commonOptions(const QString& nothing)
{
    return {
        {nothing, ""}, {RuleDialog::tr("the CPU"), "common_cpu"}, {RuleDialog::tr("the task"), "common_pid"}};
}

/// A key of several fields is one option, with commas.
void offerKeys(QComboBox& box, const EventType& type, const std::vector<std::string>& likely)
{
    const std::string chosen = fmt::format("{}", fmt::join(likely, ","));
    Options options = fieldOptions(type, commonOptions(RuleDialog::tr("none: the next event ends it")));
    if (likely.size() > 1)
        options.emplace_back(shown(chosen).replace(",", " and ").replace("common_cpu", options[1].first),
                             chosen);
    RuleDialog::setOptions(box, options, chosen);
}

Trigger triggerOf(const std::string& event, const QComboBox& keyBox)
{
    Trigger trigger{{event}};
    const std::string key = RuleDialog::choiceOf(keyBox);
    for (std::string_view rest = key; !rest.empty();)
        trigger.key.emplace_back(takeUntil(rest, ','));
    return trigger;
}

QComboBox* addSplit(RuleDialog& dialog, const EventType& type)
{
    return dialog.addChoice(RuleDialog::tr("Split &by"),
                            fieldOptions(type, commonOptions(RuleDialog::tr("nothing"))), "");
}

} // namespace

void offerPlot(RuleDialog* dialog, const RuleSubject& subject, const std::vector<std::string>& numbers,
               const std::string& clicked)
{
    const QComboBox* field = dialog->addChoice(RuleDialog::tr("&Field"), optionsOf(numbers), clicked);
    const QComboBox* split = addSplit(*dialog, *subject.type);
    dialog->setDraft(
        [=] { return plotRule(*subject.type, RuleDialog::choiceOf(*field), RuleDialog::choiceOf(*split)); });
}

void offerPair(RuleDialog* dialog, const RuleSubject& subject)
{
    const Trace& trace = subject.document->trace();
    const EventType& start = *subject.type;
    auto names = eventNames(trace);
    std::ranges::sort(names);
    QComboBox* end = dialog->addChoice(RuleDialog::tr("&Ends at"), optionsOf(names), likelyEnd(trace, start));
    QComboBox* startKey = dialog->addChoice(RuleDialog::tr("&Key of the start"), {}, "");
    QComboBox* endKey = dialog->addChoice(RuleDialog::tr("Key of the e&nd"), {}, "");
    const QComboBox* label = dialog->addChoice(
        RuleDialog::tr("&Label"), fieldOptions(start, {{RuleDialog::tr("the event's name"), ""}}), "");
    const QComboBox* split = addSplit(*dialog, start);

    const auto suggestKeys = [=] {
        const EventType* found = subject.document->trace().schema().find(RuleDialog::choiceOf(*end));
        const EventType& last = found ? *found : *subject.type;
        const auto keys = likelyKeys(*subject.type, last);
        offerKeys(*startKey, *subject.type, keys.first);
        offerKeys(*endKey, last, keys.second);
    };
    suggestKeys();
    QObject::connect(end, &QComboBox::currentIndexChanged, dialog, suggestKeys);
    QObject::connect(startKey, &QComboBox::activated, dialog, [=] {
        if (const int same = endKey->findData(startKey->currentData()); same >= 0)
            endKey->setCurrentIndex(same);
    });
    dialog->setDraft([=] {
        return pairRule(triggerOf(subject.type->name(), *startKey),
                        triggerOf(RuleDialog::choiceOf(*end), *endKey), RuleDialog::choiceOf(*label),
                        RuleDialog::choiceOf(*split));
    });
}

} // namespace tracefin
