#pragma once

#include "widgets/panels/record/record_form.h"

#include <QJsonObject>

class QPlainTextEdit;

namespace tracefin {

class EventLines;
class EventTree;

/// The flags of tracefin-record, as fields.
class KernelForm final : public RecordForm {
    Q_OBJECT

public:
    KernelForm();

    /// All that the recorder is to be told, but the output file. A command comes last, after "--". A live
    /// view keeps the newest events and the delays itself, so those fields do not count for it.
    QStringList recorderArguments(bool isLive = false) const;
    /// Those of them that reach the board. None for this machine.
    QStringList hostArguments() const;
    QString outputPath() const;
    /// Takes what `--list --json` said with those host arguments. It holds until they change.
    void offer(const QJsonObject& listing, const QStringList& host);

Q_SIGNALS:
    void listWanted();

private:
    void follow() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

    QLayout* machineAndEventRows();
    QLayout* settingRows();
    QWidget* addPresets();
    void addEventRows(QFormLayout& rows);
    void addFunctionRows(QFormLayout& rows);
    void addEndRows(QFormLayout& rows);
    void addOutputRows(QFormLayout& rows);

    QString checkPresets(const QString& text) const;
    bool hasPreset(const QString& name) const;
    bool measuresLatency() const;
    bool graphs() const;
    EventLines eventLines() const;

    QPlainTextEdit* m_events = nullptr;
    QLineEdit* m_search = nullptr;
    EventTree* m_tree = nullptr;
    QJsonObject m_listing;
    QStringList m_listedHost;
};

} // namespace tracefin
