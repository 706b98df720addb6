#include "widgets/panels/rules/rule_choices.h"

#include "model/base/text.h"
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

Options commonOptions(const QString& nothing)
{
    return {
        {nothing, ""}, {RuleDialog::tr("the CPU"), "common_cpu"}, {RuleDialog::tr("the task"), "common_pid"}};
}

/// A key of several fields is one option, with commas.
void offerKeys(QComboBox& box, const EventKind& kind, const std::vector<std::string>& likely)
{
    const std::string chosen = fmt::format("{}", fmt::join(likely, ","));
    Options options = optionsOf(kind.fields, commonOptions(RuleDialog::tr("none: the next event ends it")));
    if (likely.size() > 1)
        options.emplace_back(shown(chosen).replace(",", " and ").replace("common_cpu", options[1].first),
                             chosen);
    RuleDialog::setOptions(box, options, chosen);
}

EventKind withKey(EventKind kind, const QComboBox& keyBox)
{
    const std::string key = RuleDialog::choiceOf(keyBox);
    for (std::string_view rest = key; !rest.empty();)
        kind.trigger.key.emplace_back(takeUntil(rest, ','));
    return kind;
}

QComboBox* addSplit(RuleDialog& dialog, const EventKind& kind)
{
    return dialog.addChoice(RuleDialog::tr("Split &by"),
                            optionsOf(kind.fields, commonOptions(RuleDialog::tr("nothing"))), "");
}

} // namespace

void offerPlot(RuleDialog* dialog, const RuleSubject& subject, const std::vector<std::string>& numbers,
               const std::string& clicked)
{
    const QComboBox* field = dialog->addChoice(RuleDialog::tr("&Field"), optionsOf(numbers), clicked);
    const QComboBox* split = addSplit(*dialog, subject.kind);
    dialog->setDraft(
        [=] { return plotRule(subject.kind, RuleDialog::choiceOf(*field), RuleDialog::choiceOf(*split)); });
}

void offerPair(RuleDialog* dialog, const RuleSubject& subject)
{
    const EventKind& start = subject.kind;
    const auto kinds = std::make_shared<const std::vector<EventKind>>(eventKinds(*subject.document));
    std::vector<std::string> titles;
    std::ranges::transform(*kinds, std::back_inserter(titles), &EventKind::title);
    QComboBox* end =
        dialog->addChoice(RuleDialog::tr("&Ends at"), optionsOf(titles), likelyEnd(*kinds, start));
    QComboBox* startKey = dialog->addChoice(RuleDialog::tr("&Key of the start"), {}, "");
    QComboBox* endKey = dialog->addChoice(RuleDialog::tr("Key of the e&nd"), {}, "");
    const QComboBox* label = dialog->addChoice(
        RuleDialog::tr("&Label"), optionsOf(start.fields, {{RuleDialog::tr("the event's name"), ""}}), "");
    const QComboBox* split = addSplit(*dialog, start);

    const auto endKind = [=] { return kinds->at(static_cast<size_t>(end->currentIndex())); };
    const auto suggestKeys = [=] {
        const auto keys = likelyKeys(subject.kind, endKind());
        offerKeys(*startKey, subject.kind, keys.first);
        offerKeys(*endKey, endKind(), keys.second);
    };
    suggestKeys();
    QObject::connect(end, &QComboBox::currentIndexChanged, dialog, suggestKeys);
    QObject::connect(startKey, &QComboBox::activated, dialog, [=] {
        if (const int same = endKey->findData(startKey->currentData()); same >= 0)
            endKey->setCurrentIndex(same);
    });
    dialog->countPairsIn(subject.document);
    dialog->setDraft([=] {
        return pairRule(withKey(subject.kind, *startKey), withKey(endKind(), *endKey),
                        RuleDialog::choiceOf(*label), RuleDialog::choiceOf(*split));
    });
}

} // namespace tracefin
