#include "widgets/panels/record/kernel_form.h"

#include "widgets/common/files.h"
#include "widgets/panels/record/checks.h"
#include "widgets/panels/record/event_lines.h"
#include "widgets/panels/record/event_tree.h"
#include "widgets/panels/record/words.h"

#include <QCheckBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QJsonArray>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tracefin {

KernelForm::KernelForm()
{
    auto* columns = new QHBoxLayout(this);
    columns->setContentsMargins({});
    columns->setSpacing(20);
    columns->addLayout(machineAndEventRows(), 1);
    columns->addLayout(settingRows(), 1);
}

QLayout* KernelForm::machineAndEventRows()
{
    auto* rows = new QFormLayout;
    rows->setSpacing(6);
    addHeading(*rows, tr("Machine"));
    QLineEdit* board = addLine("board", tr("root@board, or empty for this one"), checks::board);
    addRow(*rows, {{tr("&Board:"), board}, {tr("Port:"), addLine("port", "22", checks::port)}});
    addRow(*rows, {{tr("ss&h options:"),
                    addLine("ssh_options", tr("such as IdentityFile=~/.ssh/board"), checks::sshOptions)}});
    addHeading(*rows, tr("Events"));
    addRow(*rows, {{tr("&Presets:"), addPresets()}});
    addEventRows(*rows);
    const auto checkPids = [this](const QString& text) {
        return value("stop_on_latency").isEmpty() ? checks::pids(text)
                                                  : tr("stopping on a delay needs the events of every task");
    };
    addRow(*rows, {{tr("Only p&ids:"), addLine("pids", tr("all"), checkPids)}});
    setFocusProxy(board);
    return rows;
}

QLayout* KernelForm::settingRows()
{
    auto* rows = new QFormLayout;
    rows->setSpacing(6);
    addFunctionRows(*rows);
    addHeading(*rows, tr("Counters from /sys and /proc"));
    addRow(*rows, {{tr("P&oll:"), addLine("poll", tr("thermal, or a path"), checks::polls)},
                   {tr("Every:"), addLine("poll_interval", "100ms", checks::time)}});
    addEndRows(*rows);
    addOutputRows(*rows);
    return rows;
}

QWidget* KernelForm::addPresets()
{
    auto* presets = new QWidget;
    auto* grid = new QGridLayout(presets);
    grid->setContentsMargins(4, 3, 4, 3);
    grid->setSpacing(2);
    std::vector<QCheckBox*> boxes;
    for (const auto& [name, text, tip] :
         {std::tuple{"latency", tr("Latency"), tr("Who ran, and who waited for whom")},
          {"why", tr("Causes of delays"),
           tr("All that tells the cause of a delay. It costs more than Latency")},
          {"irq", tr("Interrupts"), tr("Interrupts, and the tasks that they wake")},
          {"spi", tr("SPI"), tr("SPI transfers with their bytes")},
          {"i2c", tr("I²C"), tr("I²C and SMBus transfers, registers and GPIO lines")},
          {"power", tr("Power"), tr("Idle states, clocks, temperatures and GPU load")},
          {"timerlat", tr("timerlat"), tr("How late a timer wakes a real-time thread")},
          {"osnoise", tr("osnoise"), tr("What interrupts a thread that spins")},
          {"calls", tr("Kernel calls"), tr("Every kernel function, with its duration")}}) {
        auto* box = new QCheckBox(text);
        box->setObjectName(name);
        box->setAccessibleName(text);
        box->setToolTip(tip);
        const auto index = static_cast<int>(boxes.size());
        grid->addWidget(box, index / 3, index % 3);
        boxes.push_back(box);
        connect(box, &QCheckBox::toggled, this, &KernelForm::refresh);
    }
    const auto read = [boxes] {
        QStringList names;
        for (const QCheckBox* box : boxes)
            names += box->isChecked() ? QStringList{box->objectName()} : QStringList();
        return names.join(' ');
    };
    const auto write = [boxes](const QString& text) {
        for (QCheckBox* box : boxes)
            box->setChecked(words::listed(text).contains(box->objectName()));
    };
    presets->setFocusProxy(boxes.front());
    addField({"presets", presets, read, write, [this](const QString& text) { return checkPresets(text); },
              "latency"});
    return presets;
}

void KernelForm::addEventRows(QFormLayout& rows)
{
    m_events = new QPlainTextEdit;
    m_events->setPlaceholderText(
        tr("Events, systems or globs, and a kernel filter:\ni2c if adapter_nr == 1"));
    m_events->setTabChangesFocus(true);
    m_events->setFixedHeight(3 * fontMetrics().lineSpacing() + 12);
    addField({"events", m_events, [this] { return m_events->toPlainText(); },
              [this](const QString& text) { m_events->setPlainText(text); },
              [this](const QString&) { return eventLines().problem(); }});
    addRow(rows, {{tr("More &events:"), m_events}});

    m_search = new QLineEdit;
    m_search->setAccessibleName(tr("Search the events"));
    m_search->setPlaceholderText(tr("Search the kernel's events"));
    m_search->setClearButtonEnabled(true);
    m_search->installEventFilter(this);
    auto* list = new QPushButton(tr("&List Events"));
    list->setAccessibleName(tr("List events"));
    list->setAutoDefault(false);
    auto* row = new QHBoxLayout;
    row->addWidget(m_search);
    row->addWidget(list);
    rows.addRow(QString(), row);
    m_tree = new EventTree;
    m_tree->setAccessibleName(tr("Events to record"));
    m_tree->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    rows.addRow(QString(), m_tree);

    connect(m_events, &QPlainTextEdit::textChanged, this, [this] {
        m_tree->setTicked(eventLines().events());
        refresh();
    });
    connect(m_tree, &EventTree::ticksChanged, this, [this] {
        // Through the cursor, so that Ctrl+Z undoes it.
        const QString text = eventLines().rewrittenFor(m_tree->ticked());
        m_events->selectAll();
        m_events->insertPlainText(text);
    });
    connect(m_search, &QLineEdit::textChanged, m_tree, &EventTree::search);
    connect(list, &QPushButton::clicked, this, [this] {
        m_search->setFocus();
        Q_EMIT listWanted();
    });
}

void KernelForm::addFunctionRows(QFormLayout& rows)
{
    const auto checkFunctions = [this](const QString& text) {
        return measuresLatency() ? tr("timerlat and osnoise leave no tracer for functions")
                                 : checks::functions(text);
    };
    addHeading(rows, tr("Kernel functions"));
    addRow(rows, {{tr("&Graph:"), addLine("graph", tr("these, and all they call"), checkFunctions)},
                  {tr("Depth:"), addLine("graph_depth", tr("any"), checks::depth)}});
    addRow(rows, {{tr("T&race only:"),
                   addLine("functions", tr("such as spi_* or :mod:my_driver"), checkFunctions)}});
    addRow(rows, {{tr("Lea&ve out:"),
                   addLine("excluded_functions", tr("such as *spin_lock*"), checks::functions)}});
}

void KernelForm::addEndRows(QFormLayout& rows)
{
    addHeading(rows, tr("When to stop"));
    addRow(rows, {{tr("&Duration:"),
                   addLine("duration", tr("5s, or empty to stop by hand"), checks::timeOrSeconds)}});
    addRow(rows,
           {{tr("&Stop on a delay of:"), addLine("stop_on_latency", tr("500us, or empty"), checks::time)},
            {tr("Of &task:"), addLine("task", tr("any"))}});
    addRow(rows, {{tr("Co&mmand:"),
                   addLine("command", tr("a program to run; its end stops recording"), checks::quotes)}});
}

void KernelForm::addOutputRows(QFormLayout& rows)
{
    addHeading(rows, tr("Buffers and file"));
    addRow(rows, {{tr("B&uffer per CPU:"), addLine("buffer", tr("4M, less on a small board"), checks::size)},
                  {tr("Clock:"), addLine("clock", "mono", checks::clock)}});
    addRow(rows, {{tr("&Keep per CPU:"),
                   addLine("keep", tr("100M for only the newest, or empty for all"), checks::size)}});
    const auto checkOutput = [this](const QString& text) {
        return text.isEmpty() || text.endsWith('/') || QFileInfo(outputPath()).isDir()
                   ? tr("name a file, such as trace.dat")
                   : checks::newPath(text);
    };
    addPathRow(rows, tr("Save &as:"), addLine("output", {}, checkOutput, "trace.dat"), [this] {
        return askToSave(this, tr("Save the Recording As"), outputPath(), tr("Traces (*.dat)"));
    });
}

QStringList KernelForm::hostArguments() const
{
    QStringList arguments = value("board").isEmpty() ? QStringList() : QStringList{"--host", value("board")};
    if (!value("port").isEmpty())
        arguments << "--ssh-option" << "Port=" + value("port");
    for (const QString& option : words::split(value("ssh_options")))
        arguments << "--ssh-option" << option;
    return arguments;
}

QStringList KernelForm::recorderArguments(bool isLive) const
{
    QStringList arguments = hostArguments();
    const auto add = [&](const char* flag, const QStringList& values) {
        for (const QString& value : values)
            arguments += value.isEmpty() ? QStringList() : QStringList{flag, value};
    };
    const auto addTime = [&](const char* flag, const QString& key) { add(flag, {value(key).remove(' ')}); };
    const auto addSize = [&](const char* flag, const QString& key) {
        const std::optional<qint64> kilobytes = checks::kilobytesIn(value(key));
        add(flag, {kilobytes ? QString::number(*kilobytes) : value(key)});
    };
    add("--preset", words::listed(value("presets")));
    arguments += eventLines().arguments();
    if (!words::listed(value("functions")).isEmpty() && !graphs())
        add("-p", {"function"});
    add("-g", words::listed(value("graph")));
    add("--max-graph-depth", {value("graph_depth")});
    add("-l", words::listed(value("functions")));
    add("-n", words::listed(value("excluded_functions")));
    add("--poll", words::split(value("poll")));
    addTime("--poll-interval", "poll_interval");
    addSize("-b", "buffer");
    if (!isLive)
        addSize("-m", "keep");
    add("-C", {value("clock")});
    add("-P", words::listed(value("pids")));
    addTime("--duration", "duration");
    if (!isLive) {
        addTime("--stop-on-latency", "stop_on_latency");
        add("--task", {value("task")});
    }
    const QStringList command = words::split(value("command"));
    return command.isEmpty() ? arguments : arguments << "--" << command;
}

QString KernelForm::outputPath() const
{
    return words::absolutePath(value("output"));
}

void KernelForm::offer(const QJsonObject& listing, const QStringList& host)
{
    m_listing = listing;
    m_listedHost = host;
    m_tree->offer(listing["events"].toVariant().toStringList());
    m_tree->setTicked(eventLines().events());
    refresh();
}

void KernelForm::follow()
{
    setApplies("port", !value("board").isEmpty());
    setApplies("ssh_options", !value("board").isEmpty());
    setApplies("graph_depth", graphs());
    setApplies("excluded_functions", graphs() || !words::listed(value("functions")).isEmpty());
    setApplies("poll_interval", !value("poll").isEmpty() || hasPreset("power"));
    setApplies("task", !value("stop_on_latency").isEmpty() && !measuresLatency());
    if (!m_listing.isEmpty() && hostArguments() != m_listedHost)
        offer({}, {});
}

// Enter in the search box must not start a recording.
bool KernelForm::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Return && key != Qt::Key_Enter && key != Qt::Key_Down)
        return false;
    if (!m_listing.isEmpty()) {
        m_tree->setCurrentItem(m_tree->itemAt(1, 1));
        m_tree->setFocus();
    } else if (key != Qt::Key_Down) {
        Q_EMIT listWanted();
    }
    return true;
}

QString KernelForm::checkPresets(const QString& text) const
{
    if (hasPreset("timerlat") + hasPreset("osnoise") + hasPreset("calls") > 1)
        return tr(
            "the kernel runs one tracer at a time, so choose one of timerlat, osnoise and Kernel calls");
    const QJsonArray offered = m_listing["presets"].toArray();
    for (const QJsonValue preset : offered) {
        if (hasPreset(preset["name"].toString()) && preset["available"] == false)
            return tr("this kernel was built without what %1 needs").arg(preset["name"].toString());
    }
    // The recorder would take latency, though that is not ticked.
    const bool isNothingChosen =
        text.isEmpty() && words::listed(value("events") + value("graph") + value("functions")).isEmpty();
    return isNothingChosen ? tr("tick one, or name an event or a function") : QString();
}

bool KernelForm::hasPreset(const QString& name) const
{
    return words::listed(value("presets")).contains(name);
}

bool KernelForm::measuresLatency() const
{
    return hasPreset("timerlat") || hasPreset("osnoise");
}

bool KernelForm::graphs() const
{
    return hasPreset("calls") || !words::listed(value("graph")).isEmpty();
}

EventLines KernelForm::eventLines() const
{
    return {m_events->toPlainText(), m_listing["events"].toVariant().toStringList()};
}

} // namespace tracefin
