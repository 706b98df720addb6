#include "widgets/panels/spi/transfer_panel.h"

#include <QObject>

namespace tracefin {

PanelType i2cPanel()
{
    return transferPanel(QObject::tr("I²C"), "i2c_transfers");
}

} // namespace tracefin
